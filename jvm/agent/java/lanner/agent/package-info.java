/**
 * Lanner's side within the JVM. It passes HotSpot's requests to the compiler process, answers that process's questions
 * and installs its code. Above C2 it follows that process's orders. It makes no decisions.
 *
 * <p>This package holds only the entry points, and no other package uses it: {@code Agent} and {@code AgentLoader} for
 * the native starter, {@code Locator} for JVMCI, and {@code OnDemand} for tests. Each package below uses only those
 * that follow it:
 *
 * <ol>
 *   <li>{@code above} runs the tier above C2.
 *   <li>{@code connection} keeps the compiler process running, and holds the conversations with it.
 *   <li>{@code install} hands code to the VM.
 *   <li>{@code questions} answers the compiler's questions.
 *   <li>{@code vm} gives thin access to the VM.
 *   <li>{@code wire} encodes the messages.
 *   <li>{@code state} holds the options, the starter's services, and what has failed. It has the exceptions: it writes
 *       its counts in {@code wire}'s types, and {@code StrictMode} calls {@code connection} to end the compiler.
 * </ol>
 *
 * <p>The agent shares the application's heap and type profiles, so it uses no lambdas, streams, reflective calls or
 * NIO, and never a record's {@code equals}, {@code hashCode} or {@code toString}. It never loads, links or initializes
 * an application's class. Above C2 it holds classes strongly only while it handles one message.
 */
package lanner.agent;
