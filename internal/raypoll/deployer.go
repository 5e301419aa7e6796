package raypoll

import (
	"context"
	"slices"

	"github.com/heliostat/heliostat/internal/desired"
	"github.com/heliostat/heliostat/internal/ray"
)

// deployer brings one Serve in line with its orders.
type deployer struct {
	client  ray.Client
	receipt string
	code    codeSupply
	// rejections has Ray's reason for each config that it has rejected.
	rejections map[string]string
	// rejectedFor is the digest of the ordered config. The rejections are forgotten when it changes.
	rejectedFor string

	query ray.ServeQuery
	// answerSize and listSize are those of the latest ray.ServeState.
	answerSize int
	listSize   int
}

// converge has Serve run the order's config or, failing that, its fallback.
func (d *deployer) converge(ctx context.Context, order ServeOrder) ServeReport {
	report := ServeReport{For: desired.Digest(order.Config)}
	if d.rejectedFor != report.For {
		d.rejectedFor = report.For
		d.rejections = map[string]string{}
		d.code.forget()
	}

	d.query.WithConfig = order.Config == "" && order.Fallback == ""
	state, err := d.ask(ctx)
	if err != nil {
		d.code.forget() // a head that restarts loses its pins
		report.Failure = err.Error()
		return report
	}

	for _, config := range slices.Compact([]string{order.Config, order.Fallback}) {
		if config == "" || d.rejections[config] != "" {
			continue
		}
		state, err = d.ensure(ctx, config, state)
		if ray.InvalidConfig(err) {
			d.rejections[config] = err.Error()
			continue
		}
		if why := WhyUnusable(err); why != nil && config == order.Config {
			report.UnusableCode = why
			if d.runs(config, state) {
				break // its replicas have the code, and serve on
			}
			continue
		}
		if err != nil {
			report.Failure = err.Error()
		}
		// Serve's controller may take the config at the next round. Until then, the fallback serves.
		if !ray.BadRequest(err) {
			break
		}
	}

	report.Rejection = d.rejections[order.Config]
	report.Receipt = d.receipt
	report.Applications = state.Applications
	report.Omitted = state.Omitted
	report.Capacity = state.Capacity
	report.ProxyLocation = state.ProxyLocation
	report.Found = state.PackedConfig
	return report
}

func (d *deployer) ask(ctx context.Context) (*ray.ServeState, error) {
	state, err := d.client.ServeState(ctx, d.query)
	d.answerSize = state.AnswerSize
	if err == nil {
		d.listSize = state.ListSize
	}
	return state, err
}

// ensure sends a config unless Serve runs it, since sending restarts a build in progress. It returns the latest state.
func (d *deployer) ensure(ctx context.Context, config string, state *ray.ServeState) (*ray.ServeState, error) {
	runs := d.runs(config, state)
	if runs && !d.code.due(config) {
		d.receipt = receiptFor(config, state)
		return state, nil
	}

	if err := d.code.provide(ctx, config); err != nil {
		return state, err
	}
	if !runs || failedForLackOfCode(state) {
		if err := d.client.Deploy(ctx, config); err != nil {
			return state, err
		}
		after, err := d.ask(ctx)
		if err != nil {
			return state, err
		}
		state = after
	}
	d.receipt = receiptFor(config, state)
	return state, nil
}

// runs goes by the receipt. Without one, as after a takeover, it goes by what Serve shows.
func (d *deployer) runs(config string, state *ray.ServeState) bool {
	if d.receipt == "" {
		return state.Shows(config)
	}
	return d.receipt == receiptFor(config, state)
}

// receiptFor changes with the config, and when Serve loses its config or is given another.
// Receipts are stored in status, so a new format would have every service deployed again.
func receiptFor(config string, state *ray.ServeState) string {
	return desired.Digest(config) + "/" + state.Fingerprint
}
