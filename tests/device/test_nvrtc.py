"""device.cuh under NVRTC, which has no standard library, and needs no GPU to compile."""

import ctypes

from harness import ROOT, case, check, check_equal, main

from tools import needs

ctypes.CDLL(str(next(needs.nvrtc().parent.glob("libnvrtc-builtins.so.*"))))
NVRTC = ctypes.CDLL(str(needs.nvrtc()))
KERNELS = (ROOT / "tests/device/nvrtc_kernels.cu").read_text()


def compile_source(source, *options):
    """Returns whether it compiled, and NVRTC's log."""
    folders = (ROOT / "include", needs.toolkit() / "include", needs.toolkit() / "include/cccl")
    words = [word.encode() for word in ("-std=c++20", *options, *(f"-I{f}" for f in folders))]
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    NVRTC.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"user.cu", 0, None, None)
    status = NVRTC.nvrtcCompileProgram(program, len(words), (ctypes.c_char_p * len(words))(*words))
    NVRTC.nvrtcGetProgramLogSize(program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value)
    NVRTC.nvrtcGetProgramLog(program, log)
    NVRTC.nvrtcDestroyProgram(ctypes.byref(program))
    return status == 0, log.value.decode()


@case("every call compiles, checked, for sm_90", "-arch=sm_90")
@case("and unchecked for sm_75, as CuPy would", "-arch=sm_75", "-DNDEBUG", "-default-device")
def compiles(*options):
    check_equal(compile_source(KERNELS, *options), (True, ""))


@case("a mistake gets furrow's message")
def mistake():
    source = """
    #include <furrow/device.cuh>
    __global__ void sum(float* items) { (void)fw::count(fw::block{}, items, fw::equals(0)); }
    """
    compiled, log = compile_source(source, "-arch=sm_90")
    check(not compiled and "wrap a pointer" in log.partition("\n")[0], log)


main()
