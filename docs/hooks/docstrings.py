"""A griffe extension, which adapts the source for the API pages."""

import re

import griffe


class Docstrings(griffe.Extension):
    def on_module_node(self, *, node, agent, **_):
        # Kernels have no public names, and griffe cannot follow their stand-ins for numba's types.
        if agent.filepath.parent.name == "kernels":
            node.body.clear()

    def on_instance(self, *, obj, **_):
        if obj.docstring is None:
            return
        prose, prompt, examples = obj.docstring.value.partition("\n>>>")
        # Markdown would read "<aggregated>" as a tag, and an example without a heading as a quote.
        prose = re.sub(r'(?<![`])"<\w+>"', r"`\g<0>`", prose)
        heading = "\nExamples\n--------" if prompt and "\nExamples\n" not in prose else ""
        obj.docstring.value = prose + heading + prompt + examples
