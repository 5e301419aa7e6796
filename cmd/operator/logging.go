package main

import (
	"io"
	"os"

	"github.com/go-logr/logr"
	"github.com/go-logr/zapr"
	uberzap "go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"gopkg.in/natefinch/lumberjack.v2"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"github.com/heliostat/heliostat/internal/config"
)

// newLogger logs to standard output, and to the log file if there is one. options holds the --zap-* flags.
func newLogger(cfg *config.Config, options zap.Options) logr.Logger {
	sink := func(out io.Writer, encoder string) *uberzap.Logger {
		settings := []zap.Opts{zap.UseFlagOptions(&options), zap.WriteTo(out)}
		if encoder == "console" {
			settings = append(settings, zap.ConsoleEncoder(func(c *zapcore.EncoderConfig) { c.EncodeTime = zapcore.RFC3339TimeEncoder }))
		}
		return zap.NewRaw(settings...)
	}
	logger := sink(os.Stdout, cfg.LogStdoutEncoder)
	if cfg.LogFile != "" {
		file := sink(&lumberjack.Logger{Filename: cfg.LogFile, MaxSize: 500, MaxBackups: 10, MaxAge: 30}, cfg.LogFileEncoder)
		logger = logger.WithOptions(uberzap.WrapCore(func(core zapcore.Core) zapcore.Core { return zapcore.NewTee(core, file.Core()) }))
	}
	return zapr.NewLogger(logger)
}
