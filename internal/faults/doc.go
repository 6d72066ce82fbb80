// Package faults holds only tests. They run guards against real Redis servers, in each kind of
// deployment and through each fault, and hold them to what docs/redis.md says.
package faults
