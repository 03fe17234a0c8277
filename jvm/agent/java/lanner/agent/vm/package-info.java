/**
 * Thin access to the VM: JVMCI's services, and HotSpot's offsets, constants and flags by name. The first use of this
 * package starts JVMCI, so the application's start must not touch it.
 */
package lanner.agent.vm;
