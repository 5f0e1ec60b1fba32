package serverproc

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
)

// Metric returns one of the child's metrics, as its console publishes it.
func (p *Process) Metric(ctx context.Context, name string) (*dto.Metric, error) {
	address, err := url.JoinPath(p.urls.Console, "metrics")
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // an idle connection would show in a census
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, fmt.Errorf("asking the server for its metrics: %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(response.Body)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", address, err)
	}
	metrics := families[name].GetMetric()
	if len(metrics) != 1 {
		return nil, fmt.Errorf("%s has %d metrics named %s, rather than one", address, len(metrics), name)
	}
	return metrics[0], nil
}
