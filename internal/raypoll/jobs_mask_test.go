package raypoll

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/heliostat/heliostat/internal/mask"
)

func TestOnlyTheFirstMaskIsNews(t *testing.T) {
	variables := map[string]string{"TOKEN": secretValue}
	first := JobReport{mask: mask.New(variables)}
	assert.True(t, isJobNews(JobReport{}, first))

	first.hide("a mask builds its tables when it is first used")
	assert.False(t, isJobNews(first, JobReport{mask: mask.New(variables)}))
}

func TestAValueIsMaskedWhereItsLogBrokeOff(t *testing.T) {
	const note = "[the log could not be read in full: unexpected EOF]"
	report := JobReport{
		Log:  "token " + secretValue[:len(secretValue)-1] + note,
		mask: mask.New(map[string]string{"TOKEN": secretValue}),
	}
	assert.Equal(t, "token ***"+note, report.masked(JobOrder{}).Log)
}
