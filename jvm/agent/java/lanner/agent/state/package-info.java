/**
 * What all of the agent shares: its options, whether it is at work, and what has gone wrong. None of this needs JVMCI,
 * so it also works where the agent only declines.
 */
package lanner.agent.state;
