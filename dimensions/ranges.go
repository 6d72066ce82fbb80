package dimensions

import (
	"net/netip"

	"github.com/gaissmai/bart"
)

// Ranges is a set of CIDR ranges. A look-up costs the same however many it holds.
type Ranges struct{ table bart.Lite }

// NewRanges returns the set of the given ranges.
func NewRanges(networks []netip.Prefix) *Ranges {
	const mappedBits = 96
	ranges := &Ranges{}
	for _, network := range networks {
		if network.Addr().Is4In6() && network.Bits() >= mappedBits {
			network = netip.PrefixFrom(network.Addr().Unmap(), network.Bits()-mappedBits)
		}
		ranges.table.Insert(network)
	}
	return ranges
}

// Contains reports whether a range holds the address, or the IPv4 address inside it.
func (r *Ranges) Contains(address netip.Addr) bool {
	return r.table.Contains(Unwrap(address)) || address.Is6() && r.table.Contains(address.WithZone("").Unmap())
}
