/**
 * The messages between the agent and the compiler process, their encoding, and the pipes that carry them. The build
 * generates {@code Wire} from the protocol's Rust types.
 */
package lanner.agent.wire;
