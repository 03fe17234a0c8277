/**
 * The agent's side of the tier above C2. One thread waits out the initial delay, starts the compiler process and
 * carries out its orders. The compiler process decides which methods to take over.
 *
 * <p>Only {@code JfrSampler} calls Flight Recorder. {@code TierThread} loads that module for it.
 */
package lanner.agent.above;
