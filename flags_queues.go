package main

import (
	"github.com/urfave/cli/v3"

	"example.com/fission-bundle/bundle"
)

const queuesCategory = "Topics and queued calls (the same for every role)"

func queueFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringFlag{Category: queuesCategory, Name: "max-topic-size", Usage: "largest `SIZE` of the messages in one topic", DefaultText: "256Mi"},
		&cli.IntFlag{Category: queuesCategory, Name: "max-queued-calls", Usage: "most asynchronous calls that wait for one function",
			DefaultText: "10000", Validator: positive},
		&cli.StringFlag{Category: queuesCategory, Name: "max-queue-size", Usage: "largest `SIZE` of a namespace's asynchronous calls, and of its dead letters",
			DefaultText: "512Mi"},
	}, natsFlags()...)
}

func queuesFrom(command *cli.Command) (queues bundle.Queues, err error) {
	queues.MaxCalls = command.Int("max-queued-calls")
	if queues.MaxTopicSize, err = sizeFrom(command, "max-topic-size"); err != nil {
		return queues, err
	}
	if queues.MaxQueueSize, err = sizeFrom(command, "max-queue-size"); err != nil {
		return queues, err
	}
	queues.NATS, err = natsFrom(command)
	return queues, err
}
