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
	logger := loggerTo(os.Stdout, cfg.LogStdoutEncoder, options)
	if cfg.LogFile == "" {
		return zapr.NewLogger(logger.WithOptions(uberzap.WrapCore(lazy)))
	}

	file := &lumberjack.Logger{
		Filename:   cfg.LogFile,
		MaxSize:    500, // megabytes
		MaxBackups: 10,
		MaxAge:     30, // days
	}
	fileLogger := loggerTo(file, cfg.LogFileEncoder, options)
	alsoToFile := uberzap.WrapCore(func(core zapcore.Core) zapcore.Core {
		return zapcore.NewTee(core, fileLogger.Core())
	})
	return zapr.NewLogger(logger.WithOptions(alsoToFile, uberzap.WrapCore(lazy)))
}

func loggerTo(out io.Writer, encoder string, options zap.Options) *uberzap.Logger {
	settings := []zap.Opts{zap.UseFlagOptions(&options), zap.WriteTo(out)}
	if encoder == "console" {
		readableTime := func(c *zapcore.EncoderConfig) { c.EncodeTime = zapcore.RFC3339TimeEncoder }
		settings = append(settings, zap.ConsoleEncoder(readableTime))
	}
	return zap.NewRaw(settings...)
}
