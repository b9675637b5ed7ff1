"""numba's compiler, arranged so that a first use waits a third as long.

Left alone, numba optimises a routine and makes machine code of it, then does both again in each
caller, and in each caller's caller. Here a routine stays as LLVM's text until a kernel needs it,
and the kernel is optimised once, with all its routines.
"""

import copy
import functools
import gc
from typing import Any

from llvmlite import binding as llvm
from numba import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

# Kernels have no `with` blocks, closures or whole-array expressions.
_IDLE_PASSES = {"with_lifting", "inline_closure_likes", "inline_overloads", "nopython_rewrites"}


class _RoutineLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A routine's code, which is never made executable on its own."""

    def add_ir_module(self, module: Any) -> None:
        for function in _defined(module):
            function.linkage = "linkonce_odr"  # so that it is dropped once it is inlined
        self.text = _text_of(module)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0

    def _get_module_for_linking(self) -> Any:
        """For a caller that numba's own compiler builds."""
        return _with_callees(llvm.parse_assembly(self.text), self)

    @property
    def codegen(self) -> Any:
        """numba would store the address of the routine's environment in its machine code."""
        codegen = copy.copy(self._codegen)
        codegen.set_env = lambda name, environment: None
        return codegen


def _defined(module: Any) -> list[Any]:
    return [function for function in module.functions if not function.is_declaration]


def _text_of(module: Any) -> str:
    for function in _defined(module):
        # Otherwise vectors that spill to the stack straddle cache lines, and even pages.
        function.attributes.alignstack = 64
    return str(module)


def _with_callees(module: Any, library: Any) -> Any:
    """Link everything that a library reaches into its module."""
    reached: dict[Any, None] = {}

    def visit(caller: Any) -> None:
        for callee in caller._linking_libraries:
            if callee not in reached:
                if isinstance(callee, _RoutineLibrary):
                    visit(callee)
                reached[callee] = None

    visit(library)
    # Callers go first, since the linker takes only what is already wanted.
    for callee in reversed(reached):
        if isinstance(callee, _RoutineLibrary):
            module.link_in(llvm.parse_assembly(callee.text))
        else:
            module.link_in(callee._get_module_for_linking(), preserve=True)
    return module


class _KernelLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code, together with that of every routine that it reaches."""

    def add_ir_module(self, module: Any) -> None:
        self._final_module.link_in(llvm.parse_assembly(_text_of(module)))

    def finalize(self) -> None:
        _with_callees(self._final_module, self)
        self._optimize_final_module()
        self._finalize_final_module()

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        # Unrolling doubles the wait, and the loops that matter already work on lanes.
        tuning.loop_unrolling = tuning.loop_interleaving = False
        tuning.loop_vectorization, tuning.slp_vectorization = True, False
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        passes = builder.getModulePassManager()
        passes.add_refprune_pass()
        passes.run(self._final_module, builder)


@functools.cache
def _quicker(typing_context: Any) -> Any:
    """A typing context that answers each question once."""
    known: dict[Any, Any] = {}

    def resolve_function_type(function: Any, arguments: Any, keywords: Any) -> Any:
        if isinstance(function, types.Dispatcher):
            # Otherwise each constant argument would compile a routine again.
            arguments = tuple(types.unliteral(argument) for argument in arguments)
        if keywords or not isinstance(function, types.Function):
            return typing_context.resolve_function_type(function, arguments, keywords)
        question = function, tuple(arguments)
        if question in known:
            return known[question]
        signature = typing_context.resolve_function_type(function, arguments, keywords)
        # How an array is returned depends on whether its caller counts references.
        if signature and _is_plain(signature.return_type):
            known[question] = signature
        return signature

    quicker = copy.copy(typing_context)
    quicker.resolve_function_type = resolve_function_type
    return quicker


def _is_plain(kind: Any) -> bool:
    return isinstance(kind, types.Number | types.Boolean | types.NoneType | types.RangeType)


class KernelCompiler(Compiler):  # type: ignore[misc]
    library_class: type = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        """Compiling makes millions of objects, which the garbage collector would keep scanning."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()

    def define_pipelines(self) -> list[Any]:
        state = self.state
        state.typingctx = _quicker(state.typingctx)
        state.library = self.library_class(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        (pipeline,) = super().define_pipelines()
        pipeline.passes = [step for step in pipeline.passes if step[0].name() not in _IDLE_PASSES]
        return [pipeline]


class RoutineCompiler(KernelCompiler):
    library_class = _RoutineLibrary
