/** What all of the agent shares: its options, the starter's services, whether it is at work, and its failures. */
package lanner.agent.state;
