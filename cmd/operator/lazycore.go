package main

import (
	"slices"

	"go.uber.org/zap/zapcore"
)

// lazyCore encodes a logger's fields only when it writes a line. Each reconcile makes three loggers, and most write none.
type lazyCore struct {
	zapcore.Core
	fields []zapcore.Field
}

func lazy(core zapcore.Core) zapcore.Core { return lazyCore{Core: core} }

func (c lazyCore) With(fields []zapcore.Field) zapcore.Core {
	return lazyCore{Core: c.Core, fields: slices.Concat(c.fields, fields)}
}

func (c lazyCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	return c.Core.With(c.fields).Check(entry, checked)
}
