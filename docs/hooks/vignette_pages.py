"""An mkdocs hook: run each vignette, and make it a page with its output, and a notebook."""

import contextlib
import io
import tempfile
from pathlib import Path

import jupytext
import matplotlib.pyplot as plt
from mkdocs.structure.files import File

VIGNETTES = Path(__file__).parents[2] / "vignettes"


def _run(code, script, namespace):
    """What one cell prints, and its figures as PNG."""
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        exec(compile(code, script, "exec"), namespace)
    images = []
    for number in plt.get_fignums():
        plt.figure(number).savefig(image := io.BytesIO(), dpi=100)
        images.append(image.getvalue())
    plt.close("all")
    return printed.getvalue().rstrip(), images


def _files_of(script):
    """The page, its images and its downloads, by file name."""
    notebook, name = jupytext.read(script), script.stem
    files = {f"{name}.ipynb": jupytext.writes(notebook, "ipynb")}
    blocks, namespace = [], {"__name__": "__main__"}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            blocks.append(cell.source)
            continue
        printed, images = _run(cell.source, script, namespace)
        blocks.append(f"```python\n{cell.source}\n```")
        if printed:
            blocks.append(f"```{{.text .output}}\n{printed}\n```")
        for image in images:
            files[path := f"{name}-{len(files)}.png"] = image
            blocks.append(f"![A plot drawn by the code above]({path})")
    blocks.insert(1, f"Run `python vignettes/{script.name}`, or take the [notebook]({name}.ipynb).")
    return files | {f"{name}.md": "\n\n".join(blocks)}


def on_files(files, config):
    plt.switch_backend("Agg")
    for script in sorted(VIGNETTES.glob("*.py")):
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            made = _files_of(script)
        for name, content in made.items():
            files.append(File.generated(config, f"vignettes/{name}", content=content))
