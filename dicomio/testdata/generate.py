"""Writes the test files in files/, and what they must display in want/ and expected.json.

The pictures are drawn by formula. What they display comes from pydicom, Pillow and imagecodecs.
Needs dcmtk. Run it in this folder.
"""

import io
import json
import shutil
import struct
import subprocess
import zlib
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
import pydicom.encaps
import pydicom.pixels
from PIL import Image, ImageOps

Y, X = np.mgrid[:21, :27]
DEEP = (X * 97 + Y * 53 + (X * Y) % 13 * 20 + 100).astype("u2")  # 12 bits
SIGNED = DEEP.astype("i2") - 2048
GREY = (DEEP >> 4).astype("u1")
COLOUR = np.dstack([GREY, GREY[::-1], GREY[:, ::-1]])
WINDOW: dict[str, Any] = {"WindowCenter": 1900, "WindowWidth": 3002}
PLAIN: dict[str, Any] = {"WindowCenter": 128, "WindowWidth": 256}
JPEG = "1.2.840.10008.1.2.4."
expected: dict[str, dict[str, Any]] = {}


def add(name: str, content: bytes, frames: list[np.ndarray], tolerance: int = 0) -> None:
    Path("files", name).write_bytes(content)
    picture = np.concatenate(frames)
    want = f"{zlib.crc32(picture.tobytes()):08x}.png"
    Image.fromarray(picture).save(Path("want", want), optimize=True)
    expected[name] = {"want": want, "frames": len(frames), "tolerance": tolerance}


def item(**attributes: Any) -> pydicom.Dataset:
    dataset = pydicom.Dataset()
    for keyword, value in attributes.items():
        if isinstance(value, tuple):
            dataset.add_new(keyword, *value)
        else:
            setattr(dataset, keyword, value)
    return dataset


def lut(first: int, bits: int, entries: np.ndarray) -> list[pydicom.Dataset]:
    descriptor = ("SS" if first < 0 else "US", [len(entries), first, bits])
    return [item(LUTDescriptor=descriptor, LUTData=("US", entries.astype(int).tolist()))]


def image(samples: np.ndarray, bits: int = 12, photometric: str = "MONOCHROME2", **attributes: Any) -> pydicom.Dataset:
    dataset = item(SOPClassUID=pydicom.uid.SecondaryCaptureImageStorage, SOPInstanceUID="2.25.1")
    dataset.set_pixel_data(samples, photometric, bits, generate_instance_uid=False)
    dataset.update(item(**attributes))
    return dataset


def saved(dataset: pydicom.Dataset, syntax: str = pydicom.uid.ExplicitVRLittleEndian) -> bytes:
    dataset.file_meta.TransferSyntaxUID = syntax
    dataset.save_as(out := io.BytesIO(), enforce_file_format=True)
    return out.getvalue()


def wrapped(dataset: pydicom.Dataset, syntax: str, streams: list[Any], fragments: int = 1) -> bytes:
    dataset.add_new("PixelData", "OB", pydicom.encaps.encapsulate([bytes(s) for s in streams], fragments, has_bot=False))
    return saved(dataset, JPEG + syntax)


def converted(content: bytes, *command: str) -> bytes:
    Path("in.dcm").write_bytes(content)
    subprocess.run([*command, "in.dcm", "in.dcm"], check=True)
    content = Path("in.dcm").read_bytes()
    Path("in.dcm").unlink()
    return content


def shown(samples: np.ndarray, dataset: pydicom.Dataset, keep: Any = ...) -> np.ndarray:
    values = pydicom.pixels.apply_modality_lut(samples, dataset)
    if "VOILUTSequence" in dataset:
        white = 2 ** dataset.VOILUTSequence[0].LUTDescriptor[2] - 1
        share = pydicom.pixels.apply_voi(values.astype(int), dataset) / white
    elif dataset.get("WindowWidth"):
        # pydicom's output range follows from the attributes; under these it is 0 to 1.
        unit = item(PhotometricInterpretation="MONOCHROME2", BitsStored=1, PixelRepresentation=0)
        unit.update(dataset[0x00281050:0x00281052])
        unit.VOILUTFunction = dataset.get("VOILUTFunction", "LINEAR")
        share = pydicom.pixels.apply_windowing(values, unit)
    else:
        low, high = float(values[keep].min()), float(values[keep].max())
        share = np.clip((values - low) / (high - low), 0, 1)
    invert = dataset.PhotometricInterpretation == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE"
    return np.rint(255 * (1 - share if invert else share)).astype("u1")


def write_syntaxes() -> None:
    plain, want = saved(image(DEEP, **WINDOW)), [shown(DEEP, image(DEEP, **WINDOW))]
    add("explicit.dcm", plain, want)
    commands = {
        "implicit": "dcmconv +ti", "big-endian": "dcmconv +tb", "deflated": "dcmconv +td", "rle": "dcmcrle",
        "bare-implicit": "dcmconv +ti -F", "bare-big-endian": "dcmconv +tb -F", "jpeg-ls": "dcmcjpls",
        **{f"jpeg-lossless-{n}": f"dcmcjpeg +el +sv {n}" for n in range(1, 8)},
    }  # fmt: skip
    for name, command in commands.items():
        add(f"{name}.dcm", converted(plain, *command.split()), want)
    add("no-preamble.dcm", plain[132:], want)
    add(
        "jpeg-lossless-shifted.dcm",
        converted(plain, "dcmcjpeg", "+el", "+sv", "1", "+pt", "2"),
        [shown(DEEP & 0xFFC, image(DEEP, **WINDOW))],
    )
    streams = {
        "jpeg-12": ("51", imagecodecs.jpeg8_encode(DEEP, 90, bitspersample=12), imagecodecs.jpeg8_decode),
        "jpeg-ls-near": ("81", imagecodecs.jpegls_encode(DEEP, level=9), imagecodecs.jpegls_decode),
        "jpeg2000": ("90", j2k(DEEP), imagecodecs.jpeg2k_decode),
        "jpeg2000-boxed": ("90", imagecodecs.jpeg2k_encode(DEEP, bitspersample=12), imagecodecs.jpeg2k_decode),
        "jpeg2000-lossy": ("91", j2k(DEEP, level=50, reversible=False), imagecodecs.jpeg2k_decode),
        "jpeg2000-tiled": ("90", encoded(Image.fromarray(DEEP), "JPEG2000", no_jp2=True, tile_size=(16, 16)), imagecodecs.jpeg2k_decode),
        "htj2k": ("201", imagecodecs.htj2k_encode(DEEP, reversible=True), imagecodecs.htj2k_decode),
        "jpeg-12-restarts": ("51", restarted(imagecodecs.jpeg8_encode(DEEP[:8], 90, bitspersample=12), 4), imagecodecs.jpeg8_decode),
        "jpeg-lossless-restarts": ("70", restarted(lossless_jpeg(DEEP[:7], 1), 27 * 7), imagecodecs.jpeg8_decode),
        "jpeg-lossless-4-restarts": ("57", restarted(lossless_jpeg(DEEP[:7], 4), 27 * 7), imagecodecs.jpeg8_decode),
    }
    for name, (syntax, stream, decode) in streams.items():
        dataset = image(DEEP, **WINDOW)
        add(f"{name}.dcm", wrapped(dataset, syntax, [stream], 2), [shown(decode(stream), dataset)], int(syntax in ("51", "91")))
    jumps = np.where(X % 5 == 0, DEEP ^ 0x8000, DEEP * (Y % 3 * 10)).astype("u2")
    jumps[0, :2] = 0, 32768  # the one difference that takes no further bits
    add("jpeg-lossless-16.dcm", wrapped(image(jumps, 16), "70", [lossless_jpeg(jumps, 1, 16)]), [shown(jumps, image(jumps, 16))])
    add("jpeg-ls-16.dcm", wrapped(image(jumps, 16), "80", [imagecodecs.jpegls_encode(jumps)]), [shown(jumps, image(jumps, 16))])
    y, x = np.mgrid[:90, :140]  # long runs, a quiet slope and full-scale jumps
    quiet = np.select([x * y % 97 == 5, np.hypot(x - 60, y - 50) < 35, x > 120], [255, x // 3 + x * y % 7 // 6, y // 9], 0).astype("u1")
    add("jpeg-ls-runs.dcm", wrapped(image(quiet, 8, **PLAIN), "80", [imagecodecs.jpegls_encode(quiet)]), [quiet])
    bright = np.where(X % 8 < 3, 1023, DEEP >> 2).astype("u2")
    dataset, stream = image(bright, 10, WindowCenter=512, WindowWidth=1024), imagecodecs.jpeg8_encode(bright, 50, bitspersample=12)
    add("jpeg-12-overshoot.dcm", wrapped(dataset, "51", [stream]), [shown(imagecodecs.jpeg8_decode(stream), dataset)], 1)
    stream = imagecodecs.jpeg8_encode(GREY, 90)
    add("jpeg-baseline.dcm", wrapped(image(GREY, 8, **PLAIN), "50", [stream]), [imagecodecs.jpeg8_decode(stream)])
    add("jpeg2000-signed.dcm", wrapped(image(SIGNED), "90", [j2k(SIGNED)]), [shown(SIGNED, image(SIGNED))], 1)
    add("jpeg2000-sign-lost.dcm", wrapped(image(SIGNED), "90", [j2k(SIGNED.view("u2") & 0xFFF)]), [shown(SIGNED, image(SIGNED))], 1)
    volume = np.stack([GREY, GREY[::-1], 255 - GREY])
    add("volume.dcm", saved(image(volume, 8, **PLAIN)), list(volume))
    add("volume-jpeg2000.dcm", wrapped(image(volume, 8, **PLAIN), "90", [j2k(f, 8) for f in volume], 3), list(volume))
    for name, command in {"rle": "dcmcrle", "jpeg-lossless": "dcmcjpeg"}.items():
        add(f"volume-{name}.dcm", converted(saved(image(volume, 8, **PLAIN)), command), list(volume))
    words = image(volume, 8, **PLAIN)
    add("volume-big-endian-words.dcm", converted(saved(words, pydicom.uid.ImplicitVRLittleEndian), "dcmconv", "+tb"), list(volume))


def lossless_jpeg(samples: np.ndarray, predictor: int, bits: int = 12) -> Any:
    return imagecodecs.jpeg8_encode(samples, lossless=True, predictor=predictor, bitspersample=bits)


def restarted(band: Any, interval: int) -> bytes:
    """Repeats a JPEG three times down 21 rows, with restarts between. No encoder at hand writes them."""
    stream = bytearray(band)
    frame = max(stream.find(b"\xff\xc1"), stream.find(b"\xff\xc3"))
    stream[frame + 6] = 21
    scan = stream.index(b"\xff\xda")
    coded = stream[scan + 10 : -2]
    head = stream[:scan] + b"\xff\xdd" + struct.pack(">HH", 4, interval) + stream[scan : scan + 10]
    return bytes(head + coded + b"\xff\xd0" + coded + b"\xff\xd1" + coded + b"\xff\xd9")


def j2k(samples: np.ndarray, bits: int = 12, **options: Any) -> Any:
    return imagecodecs.jpeg2k_encode(samples, codecformat="J2K", bitspersample=bits, **options)


def write_grey_rules() -> None:
    curve = np.sqrt(np.linspace(0, 1, 600))
    voi = lut(-300, 12, curve * 4095)
    rules = {
        "monochrome1": image(DEEP, photometric="MONOCHROME1", **WINDOW),
        "monochrome1-inverse": image(DEEP, photometric="MONOCHROME1", PresentationLUTShape="INVERSE", **WINDOW),
        "shape-inverse": image(DEEP, PresentationLUTShape="INVERSE", **WINDOW),
        "rescale": image(SIGNED, RescaleSlope=-0.75, RescaleIntercept=31, WindowCenter=[40, 900], WindowWidth=[1402, 5]),
        "window-narrow": image(DEEP, WindowCenter=int(DEEP[9, 9]), WindowWidth=4),
        "window-threshold": image(DEEP, WindowCenter=2000, WindowWidth=1),
        "window-exact": image(
            DEEP, RescaleSlope=1e-4, RescaleIntercept=0, WindowCenter=0.2, WindowWidth=0.3001, VOILUTFunction="LINEAR_EXACT"
        ),
        "window-sigmoid": image(DEEP, VOILUTFunction="SIGMOID", **WINDOW),
        "window-zero-width": image(DEEP, WindowCenter=5, WindowWidth=0),
        "voi-lut": image(SIGNED, VOILUTSequence=voi, **WINDOW),
        "voi-lut-after-rescale": image(DEEP, RescaleSlope=1, RescaleIntercept=-2048, VOILUTSequence=voi),
        "modality-lut": image(DEEP, ModalityLUTSequence=lut(1500, 16, curve * 3000), **WINDOW),
        "character-set": image(DEEP, SpecificCharacterSet=["", "ISO 2022 IR 87"], PatientName="山田^太郎", **WINDOW),
    }
    for name, dataset in rules.items():
        add(f"{name}.dcm", saved(dataset, pydicom.uid.ImplicitVRLittleEndian), [shown(dataset.pixel_array, dataset)])
    add("voi-lut-big-endian.dcm", converted(saved(rules["voi-lut"]), "dcmconv", "+tb"), [shown(SIGNED, rules["voi-lut"])])

    want = [shown(DEEP, image(DEEP, **WINDOW))]
    add("junk-high-bits.dcm", saved(image(DEEP | (X << 12).astype("u2"), 16, BitsStored=12, HighBit=11, **WINDOW)), want)
    add("high-bit.dcm", saved(image(DEEP << 4 | 5, 16, BitsStored=12, HighBit=15, **WINDOW)), want)
    add(
        "bits-32.dcm",
        saved(image(DEEP, BitsAllocated=32, BitsStored=32, HighBit=31, PixelData=DEEP.astype("<u4").tobytes(), **WINDOW)),
        want,
    )
    mask = np.stack([GREY > 99, GREY < 150])
    packed = pydicom.pixels.pack_bits(mask.astype("u1"))
    add("bits-1.dcm", saved(image(mask.astype("u1"), 1, BitsAllocated=1, PixelData=packed)), list(mask.astype("u1") * 255))
    icon = image(GREY[:4, :4].copy(), 8, **PLAIN)
    decoys = image(DEEP, IconImageSequence=[icon], ReferencedImageSequence=[item(Rows=2, **PLAIN)], **WINDOW)
    add("decoys.dcm", converted(saved(decoys), "dcmconv", "+ti", "-e"), want)
    padded = np.where(X < 3, -3000 + Y, SIGNED).astype("i2")
    dataset = image(padded, 16, PixelPaddingValue=("SS", -2980), PixelPaddingRangeLimit=("SS", -3000))
    add("padding.dcm", saved(dataset, pydicom.uid.ImplicitVRLittleEndian), [shown(padded, dataset, X >= 3)], 1)

    rescale: dict[str, Any] = {"RescaleSlope": 2, "RescaleIntercept": -500}
    own: dict[str, Any] = {"WindowCenter": 900, "WindowWidth": 802}
    groups = image(
        np.stack([DEEP, DEEP]),
        SharedFunctionalGroupsSequence=[item(PixelValueTransformationSequence=[item(**rescale)], FrameVOILUTSequence=[item(**WINDOW)])],
        PerFrameFunctionalGroupsSequence=[item(), item(FrameVOILUTSequence=[item(**own)])],
        **PLAIN,
    )
    add("functional-groups.dcm", saved(groups), [shown(DEEP, image(DEEP, **rescale, **window)) for window in (WINDOW, own)])


def write_colour() -> None:
    plain = saved(image(COLOUR, 8, "RGB"))
    add("rgb.dcm", plain, [COLOUR])
    add("rgb-planar.dcm", saved(image(COLOUR, 8, "RGB", PlanarConfiguration=1, PixelData=COLOUR.transpose(2, 0, 1).tobytes())), [COLOUR])
    add("rgb-16.dcm", saved(image(COLOUR.astype("u2") * 257, 16, "RGB")), [COLOUR])
    for name, command in {"rle": "dcmcrle", "jpeg-lossless": "dcmcjpeg", "jpeg-ls": "dcmcjpls", "jpeg-ls-planes": "dcmcjpls +in"}.items():
        add(f"rgb-{name}.dcm", converted(plain, *command.split()), [COLOUR])
    add("rgb-jpeg2000.dcm", wrapped(image(COLOUR, 8, "RGB", PhotometricInterpretation="YBR_RCT"), "90", [j2k(COLOUR, 8)]), [COLOUR])
    for name, options in {"rgb": "+cr", "ybr": "+cy"}.items():
        content = converted(plain, "dcmcjpeg", "+eb", "+un", options)
        add(f"{name}-jpeg-baseline.dcm", content, [pydicom.dcmread(io.BytesIO(converted(content, "dcmdjpeg"))).pixel_array], 2)
    halved = COLOUR[:, :26].reshape(-1, 6)[:, [0, 3, 1, 2]].tobytes()
    for name, dataset in {
        "ybr-full": image(COLOUR, 8, "YBR_FULL"),
        "ybr-422": image(COLOUR, 8, "YBR_FULL", PhotometricInterpretation="YBR_FULL_422", Columns=26, PixelData=halved),
    }.items():
        add(f"{name}.dcm", saved(dataset), [dataset.pixel_array], 1)
    palette = image(GREY, 8, "PALETTE COLOR")
    for step, channel in enumerate(["Red", "Green", "Blue"]):
        palette.add_new(f"{channel}PaletteColorLookupTableDescriptor", "US", [200, 20, 16])
        palette.add_new(f"{channel}PaletteColorLookupTableData", "OW", (np.arange(200) * (step + 1) % 256 * 257).astype("<u2").tobytes())
    add("palette.dcm", saved(palette), [(pydicom.pixels.apply_color_lut(GREY, palette) >> 8).astype("u1")])


def encoded(picture: Image.Image, kind: str, **options: Any) -> bytes:
    picture.save(out := io.BytesIO(), kind, **options)
    return out.getvalue()


def interlaced_png(samples: np.ndarray, depth: int, colour_type: int) -> bytes:
    """No encoder at hand writes Adam7."""
    passes = [(0, 8, 0, 8), (0, 8, 4, 8), (4, 8, 0, 4), (0, 4, 2, 4), (2, 4, 0, 2), (0, 2, 1, 2), (1, 2, 0, 1)]
    rows = b"".join(b"\0" + row.tobytes() for y, down, x, across in passes for row in samples[y::down, x::across])
    header = struct.pack(">IIBBBBB", samples.shape[1], samples.shape[0], depth, colour_type, 0, 0, 1)
    chunks = [b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join(struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)


def write_pictures() -> None:
    grey, colour, alpha = Image.fromarray(GREY), Image.fromarray(COLOUR), (X * 9).astype("u1")
    files = {
        "grey.png": encoded(grey, "PNG"),
        "grey-1.png": encoded(grey.convert("1"), "PNG"),
        "grey-alpha.png": encoded(Image.fromarray(np.dstack([GREY, alpha])), "PNG"),
        "grey-interlaced.png": interlaced_png(GREY, 8, 0),
        "rgb.png": encoded(colour, "PNG"),
        "rgb-alpha.png": encoded(Image.fromarray(np.dstack([COLOUR, alpha])), "PNG"),
        "palette.png": encoded(colour.quantize(200), "PNG", transparency=3),
        "palette-4.png": encoded(colour.quantize(16), "PNG", bits=4),
        "grey.jpg": encoded(grey, "JPEG"),
        "restarts.jpg": encoded(grey, "JPEG", restart_marker_rows=1),
        "progressive.jpg": encoded(colour, "JPEG", progressive=True),
        "rgb.jpg": encoded(colour, "JPEG", keep_rgb=True),
        "grey.bmp": encoded(grey, "BMP"),
        "rgb.bmp": encoded(colour, "BMP"),
        "rgb.tif": encoded(colour, "TIFF", compression="tiff_lzw"),
        **{f"grey-{c}.tif": encoded(grey, "TIFF", compression=c) for c in ["raw", "packbits", "tiff_adobe_deflate"]},
    }
    for turn, kind in [*((n, "JPEG") for n in range(2, 9)), (6, "TIFF"), (8, "PNG")]:
        exif = Image.Exif()
        exif[274] = turn
        files[f"turned-{turn}.{kind.lower()}"] = encoded(grey, kind, exif=exif)
    for name, content in files.items():
        picture = ImageOps.exif_transpose(Image.open(io.BytesIO(content)))
        add(name, content, [np.asarray(picture.convert("L" if picture.mode in ("1", "L", "LA") else "RGB"))])

    wide, nearest = DEEP * 16, np.rint(DEEP * 16.0 / 257).astype("u1")
    add("grey-16.png", encoded(Image.fromarray(wide), "PNG"), [nearest])
    add("grey-16.tif", encoded(Image.fromarray(wide), "TIFF"), [nearest])
    add("grey-alpha-16-interlaced.png", interlaced_png(np.dstack([wide, wide[::-1]]).astype(">u2"), 16, 4), [nearest])
    add("grey-16-unscaled.png", encoded(Image.fromarray(DEEP), "PNG"), [shown(DEEP, image(DEEP))])
    add("grey-16-dark.png", encoded(Image.fromarray(GREY.astype("u2") // 8 * 257), "PNG"), [GREY // 8])
    add("rgb-alpha-16.png", bytes(imagecodecs.png_encode(np.dstack([COLOUR, alpha]).astype("u2") * 257)), [COLOUR])
    pages = [GREY, 255 - GREY, GREY[::-1]]
    add("pages.tif", encoded(grey, "TIFF", save_all=True, append_images=[Image.fromarray(p) for p in pages[1:]]), pages)


def write_large() -> None:
    """Frames large enough to be decoded at a reduced size. Their truth is their own full decoding."""
    y, x = np.mgrid[:1061, :1043]
    blocks = (600 + (x // 131 * 331 + y // 97 * 571) % 2600).astype("u2")
    blocks[500:560, 500:560] += (600 * ((x + y) % 2))[500:560, 500:560].astype("u2")
    dataset = image(blocks, photometric="MONOCHROME1", WindowCenter=2048, WindowWidth=4096)
    for name, options in {"53": {}, "97": {"level": 55, "reversible": False}}.items():
        Path(f"large/jpeg2000-{name}.dcm").write_bytes(wrapped(dataset, "91", [j2k(blocks, resolutions=5, **options)]))


if __name__ == "__main__":
    for folder in "files", "want", "large":
        shutil.rmtree(folder, ignore_errors=True)
        Path(folder).mkdir()
    write_syntaxes()
    write_grey_rules()
    write_colour()
    write_pictures()
    write_large()
    lines = [f" {json.dumps(name)}: {json.dumps(entry)}" for name, entry in sorted(expected.items())]
    Path("expected.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
