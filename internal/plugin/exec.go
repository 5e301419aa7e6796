package plugin

import (
	"context"
	"errors"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/client-go/util/exec"
	"k8s.io/kubectl/pkg/util/term"
)

var defaultShell = []string{"sh", "-c", "command -v bash >/dev/null && exec bash; exec sh"}

// execRequest is one `exec`.
type execRequest struct {
	*app
	choice podChoice
	stdin  bool
	tty    bool
}

func (a *app) execCommand() *cobra.Command {
	r := &execRequest{app: a}
	command := &cobra.Command{
		Use:   "exec [TYPE/]NAME [-- COMMAND]",
		Short: "Run a command, or a shell, in the head's Ray container",
		Long:  "Run a command in the head's Ray container, and exit with its exit code. Without a command, open a shell.",
		Example: "  kubectl ray exec dev -- ray status\n" +
			"  kubectl ray exec job/train --worker gpu -- nvidia-smi\n" +
			"  kubectl ray exec dev",
		Args:              oneTargetBeforeDash,
		ValidArgsFunction: a.completeTargets,
		RunE:              a.connected(r.run),
	}

	flags := command.Flags()
	r.choice.bind(flags)
	flags.BoolVarP(&r.stdin, "stdin", "i", false, "Pass standard input on to the command.")
	flags.BoolVarP(&r.tty, "tty", "t", false, "Give the command a terminal. It implies --stdin.")
	return command
}

func oneTargetBeforeDash(command *cobra.Command, args []string) error {
	beforeDash := command.ArgsLenAtDash()
	if beforeDash < 0 {
		beforeDash = len(args)
	}
	if beforeDash != 1 {
		return errors.New("exec takes one [TYPE/]NAME, and the command after --, as in `kubectl ray exec dev -- ray status`")
	}
	return nil
}

func (r *execRequest) run(ctx context.Context, args []string) error {
	container, err := r.findContainer(ctx, args[0], r.choice)
	if err != nil {
		return err
	}

	terminal := &term.TTY{In: r.In, Out: r.Out, Raw: true}
	command := args[1:]
	if len(command) == 0 {
		command = defaultShell
		r.stdin = true
		r.tty = r.tty || terminal.IsTerminalIn()
	}

	if r.tty && terminal.IsTerminalIn() {
		err = r.runInTerminal(ctx, container, command, terminal)
	} else {
		err = r.runWithPipes(ctx, container, command)
	}
	if exit, ok := errors.AsType[exec.CodeExitError](err); ok {
		return exitCode(exit.Code)
	}
	return err
}

func (r *execRequest) runWithPipes(ctx context.Context, in podContainer, command []string) error {
	if r.tty {
		r.say("Warning: --tty is ignored, because standard input is not a terminal")
	}
	streams := remotecommand.StreamOptions{Stdout: r.Out, Stderr: r.ErrOut}
	if r.stdin || r.tty {
		streams.Stdin = r.In
	}
	return r.runInPod(ctx, in, command, streams)
}

// runInTerminal has no standard error of its own, since the container's terminal joins it to standard output.
func (r *execRequest) runInTerminal(ctx context.Context, in podContainer, command []string, terminal *term.TTY) error {
	streams := remotecommand.StreamOptions{Stdin: r.In, Stdout: r.Out, Tty: true}
	if sizes := terminal.MonitorSize(terminal.GetSize()); sizes != nil {
		streams.TerminalSizeQueue = terminalSizes{queue: sizes}
	}
	return terminal.Safe(func() error { return r.runInPod(ctx, in, command, streams) })
}

// terminalSizes turns kubectl's sizes into client-go's.
type terminalSizes struct{ queue term.TerminalSizeQueue }

func (t terminalSizes) Next() *remotecommand.TerminalSize {
	return (*remotecommand.TerminalSize)(t.queue.Next())
}
