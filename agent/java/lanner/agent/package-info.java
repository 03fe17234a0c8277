/**
 * Lanner's side within the JVM: it passes HotSpot's requests to the compiler process, answers that process's questions
 * and installs its code. Above C2 it follows that process's orders. It makes no decisions.
 *
 * <p>It shares the application's heap and type profiles, so it uses no lambdas, streams, reflective calls or NIO, and
 * never a record's {@code equals}, {@code hashCode} or {@code toString}. It never loads, links or initializes an
 * application's class.
 *
 * <p>{@code Agent}, {@code Options}, {@code QuietStart}, {@code Locator} and {@code Tier} must also run on JDK 17 to
 * 24, to decline there. {@code Wire} is generated from the protocol's Rust types.
 */
package lanner.agent;
