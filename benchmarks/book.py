"""The whole workbook, as `make` regenerates it after its set-up. Run: python benchmarks/book.py"""

import tempfile

from timing import IPD, process_seconds


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        run = [IPD, "run", "--out", f"{folder}/out"]
        print(f"Full size, compiling included: {process_seconds(run, folder):.0f} s")
        print(f"Quick, already compiled: {process_seconds([*run, '--quick'], folder):.0f} s")


if __name__ == "__main__":
    main()
