/**
 * Hands the compiler's code to the VM, with its addresses, frame states and speculations, and keeps track of what was
 * installed so that it can be invalidated.
 */
package lanner.agent.install;
