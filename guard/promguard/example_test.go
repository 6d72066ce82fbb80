package promguard_test

import (
	"context"
	"fmt"
	"log"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/authguard/authguard/guard"
	"github.com/authguard/authguard/guard/promguard"
)

func Example() {
	ctx := context.Background()
	metrics := promguard.New()
	g, err := guard.New(ctx, guard.Config{Hooks: metrics.Hooks()})
	if err != nil {
		log.Fatal(err)
	}
	defer g.Close()

	registry := prometheus.NewRegistry()
	registry.MustRegister(metrics.Collector(g))

	families, _ := registry.Gather()
	for _, family := range families {
		if family.GetName() == "authguard_store_up" {
			fmt.Println(family.GetMetric()[0].GetGauge().GetValue())
		}
	}
	// Output: 1
}
