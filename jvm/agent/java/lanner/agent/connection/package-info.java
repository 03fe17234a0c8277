/**
 * Starts, watches and ends the compiler process, and holds the conversations with it. A conversation is either about
 * one compilation, or a series of orders from the compiler. {@code JvmciCompiler} receives HotSpot's requests.
 */
package lanner.agent.connection;
