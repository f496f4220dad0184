"""numba's compiler without the work that it does twice, which is a third of a first run.

numba optimises each function, alone and then with its callees, and makes machine code of it. Then
it links the function's text into its caller and does all three again. Here only the function that
Python calls is optimised, once, with everything in it.
"""

import gc
from typing import Any

from numba.core import codegen, compiler, compiler_machinery, typed_passes

from search.compiled.indexing import Lower


class _Outer(codegen.JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout


class _Inner(_Outer):
    def _optimize_final_module(self) -> None: ...

    def _finalize_final_module(self) -> None:
        self._finalized = True


@compiler_machinery.register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.NativeLowering):
    _name = "lowering_optimised_once"
    lowering_class = Lower

    def run_pass(self, state: Any) -> bool:
        state.flags.no_compile = inner = state.flags.no_cpython_wrapper
        kind = _Inner if inner else _Outer
        state.library = kind(state.targetctx.codegen(), state.func_id.func_qualname)
        state.library.enable_object_caching()
        super().run_pass(state)
        if inner:
            # Callers find a function by its entry point, so it gets a built-in that is its alone.
            handle = object().__sizeof__
            state.targetctx.insert_user_function(handle, state.cr.fndesc, [state.library])
            state.cr = state.cr._replace(cfunc=handle)
        return True


class Compiler(compiler.CompilerBase):
    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [
            (_Lowering if step is typed_passes.NativeLowering else step, label)
            for step, label in pipeline.passes
        ]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        """Compiling makes millions of objects that all stay, so collecting finds nothing."""
        collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()
