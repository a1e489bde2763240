package main

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"os"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"github.com/currimae/currimae/dicomio"
	"github.com/currimae/currimae/models/bundle"
)

func renderCommand() *cobra.Command {
	var (
		out, bundleDir string
		frame          int
	)
	command := &cobra.Command{
		Use:   "render FILE --out X.png",
		Short: "Write the picture that a file displays, or that a bundle's models see",
		Args:  cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			if err := checkRenderOut(args[0], out); err != nil {
				return err
			}
			picture, err := renderPicture(command.Context(), args[0], frame, bundleDir)
			if err != nil {
				return fmt.Errorf("rendering %s: %w", args[0], err)
			}
			var encoded bytes.Buffer
			if err := png.Encode(&encoded, picture); err != nil {
				return err
			}
			return renameio.WriteFile(out, encoded.Bytes(), 0o666)
		},
	}
	command.Flags().StringVar(&out, "out", "", "the PNG file to write")
	command.Flags().IntVar(&frame, "frame", 0, "the frame, counted from 0")
	command.Flags().StringVar(&bundleDir, "bundle", "", "show the model input under this bundle's preprocessing; for hips, the right and then the left")
	cobra.CheckErr(command.MarkFlagRequired("out"))
	return command
}

// checkRenderOut lets a rendering replace an earlier one, but neither its source nor another kind of file.
func checkRenderOut(source, out string) error {
	old, err := os.Open(out)
	if err != nil {
		return nil // nothing is there, or the write will say why
	}
	defer old.Close()
	oldInfo, err := old.Stat()
	if err != nil {
		return err
	}
	sourceInfo, _ := os.Stat(source)
	if _, notPNG := png.DecodeConfig(old); os.SameFile(oldInfo, sourceInfo) || (notPNG != nil && oldInfo.Size() > 0) {
		return fmt.Errorf("%s is no earlier rendering, so it will not be replaced", out)
	}
	return nil
}

func renderPicture(ctx context.Context, path string, frame int, bundleDir string) (image.Image, error) {
	var preprocess dicomio.Preprocess
	if bundleDir != "" {
		models, err := bundle.Open(bundleDir)
		if err != nil {
			return nil, err
		}
		preprocess = models.Preprocess
	}
	file, err := preprocess.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if bundleDir == "" {
		return file.Display(ctx, frame)
	}
	inputs, err := file.Inputs(ctx, frame, preprocess)
	if err != nil {
		return nil, err
	}
	return dicomio.SideBySide(inputs), nil
}
