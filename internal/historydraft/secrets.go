package historydraft

import (
	"strings"

	"github.com/heliostat/heliostat/internal/doctor"
	"github.com/heliostat/heliostat/internal/mask"
)

// HideSecrets masks every text of the record that can quote a value. Call it before the record is stored.
func (d *Draft) HideSecrets(secrets *mask.Stream) {
	d.Entrypoint = hide(d.Entrypoint, secrets)
	d.Message = hide(d.Message, secrets)
	if d.Diagnosis != nil {
		HideInReport(d.Diagnosis, secrets)
	}
	for i := range d.Attempts {
		d.Attempts[i].Message = hide(d.Attempts[i].Message, secrets)
		hideInFindings(d.Attempts[i].Findings, secrets)
	}
	for i := range d.Pods {
		d.Pods[i].Message = hide(d.Pods[i].Message, secrets)
		for _, death := range d.Pods[i].Deaths {
			hideInLines(death.LastLines, secrets)
		}
	}
	for i := range d.Events {
		d.Events[i].Message = hide(d.Events[i].Message, secrets)
	}
}

// HideInReport masks what a diagnosis quotes.
func HideInReport(report *doctor.Report, secrets *mask.Stream) {
	hideInFindings(report.Findings, secrets)
	hideInLines(report.Unchecked, secrets)
}

func hideInFindings(findings []doctor.Finding, secrets *mask.Stream) {
	for i := range findings {
		findings[i].Problem = hide(findings[i].Problem, secrets)
		hideInLines(findings[i].Log, secrets)
	}
}

func hideInLines(lines []string, secrets *mask.Stream) {
	for i, line := range lines {
		lines[i] = hide(line, secrets)
	}
}

// hide also finds the start of a value at the end of a text that was shortened.
func hide(text string, secrets *mask.Stream) string {
	const ellipsis = "..."
	start, wasShortened := strings.CutSuffix(text, ellipsis)
	if !wasShortened {
		return secrets.Text(text)
	}
	return secrets.Text(string(secrets.AppendRest(nil, []byte(start), 0))) + ellipsis
}
