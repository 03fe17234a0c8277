/** What all of the agent shares: its options, the starter's services, whether it is at work, and what has gone wrong. */
package lanner.agent.state;
