package main

import (
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/models"
	"github.com/currimae/currimae/serve/doctor"
)

func doctorCommand() *cobra.Command {
	var options serveOptions
	command := &cobra.Command{
		Use:   "doctor [--config FILE | serve's flags]",
		Short: "Check this installation, and a server's settings and destinations",
		Long: "Check ONNX Runtime, the codecs, the processor and the GPU. Given serve's flags, also check the bundles,\n" +
			"the credentials, the spool and each destination. It stores nothing, and may run beside the server.",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			job := doctor.Job{TrainOnGPU: trainOnGPU}
			if command.Flags().NFlag() > 0 {
				if err := options.complete(command); err != nil {
					return err
				}
				job.Server, job.Address, job.DICOMAddress = &options.config, options.address, options.dicomAddress
			}
			return doctor.Run(command.Context(), command.OutOrStdout(), job)
		},
	}
	options.declare(command.Flags())
	return command
}

func trainOnGPU() error {
	backend, err := models.Open(models.DeviceCUDA, models.FP32)
	if err == nil {
		backend.Finalize()
	}
	return err
}
