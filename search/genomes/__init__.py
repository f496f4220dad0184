"""The one genome format, and how a genome becomes a network and a policy."""
