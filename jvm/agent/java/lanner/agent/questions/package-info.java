/**
 * Answers the compiler's questions about classes, methods, constants and profiles. A {@code SymbolTable} numbers what
 * the answers mention. If a question cannot be answered, the answer is "unknown", which is always legal.
 */
package lanner.agent.questions;
