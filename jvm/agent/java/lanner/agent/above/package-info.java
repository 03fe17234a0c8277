/**
 * The agent's side of the tier above C2. The starter's thread starts the compiler process and carries out its orders.
 * The compiler process decides which methods to take over.
 */
package lanner.agent.above;
