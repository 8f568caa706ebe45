"""What every command shares: its look, its common options and its exit status."""

import io
import os
import sys
from typing import Annotated

import typer

from edge.common.errors import InputError
from edge.common.weights import Weights

BackendOption = Annotated[
    str,
    typer.Option(
        help="What runs the networks: auto, openvino, onnxruntime, cuda or tensorrt.", metavar="NAME"
    ),
]
WeightsOption = Annotated[
    Weights | None,
    typer.Option(
        help="The open weights are free for commercial use. [default: the field file's, or standard]"
    ),
]


def new_app(summary: str) -> typer.Typer:
    return typer.Typer(
        help=summary,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )


def run(app: typer.Typer) -> None:
    """Exit with 2 on bad input and 1 on a failure of the system, such as a full disk."""
    # Our matrices are tiny, and OpenBLAS's threads spin on them. NumPy reads this later, on import.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack ±, ° or a letter of someone's name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app()
    except (InputError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        print(
            f"error: this needs the Python package {package}, which is not installed. "
            "A Jetson's own install leaves some out; run this command on a computer with a full install.",
            file=sys.stderr,
        )
        sys.exit(2)
