project(
  'furrow',
  'cpp',
  version: '0.2.0',
  license: 'MIT',
  meson_version: '>=1.5',
  default_options: [
    # Optimised, but without NDEBUG, so that the tests run with checked indices.
    'optimization=2',
    'debug=false',
    'b_ndebug=false',
    'warning_level=2',
    'werror=true',
  ],
)

cpp = meson.get_compiler('cpp')
has_nvcc = add_languages('cuda', native: false, required: false)

cuda_include_args = []
cuda_library_dirs = []
if has_nvcc
  # Plain C++ files need the runtime of the very toolkit that nvcc belongs to. dependency('cuda')
  # looks only in /usr/local and $CUDA_PATH, so ask nvcc which folders it gives the host compiler.
  nvcc = meson.get_compiler('cuda')
  steps = run_command(nvcc.cmd_array(), '--dryrun', '-E', '-x', 'cu', '/dev/null', check: true)
  foreach line : steps.stderr().splitlines()
    if line.startswith('#$ INCLUDES=') or line.startswith('#$ LIBRARIES=')
      foreach word : line.split('"')
        if word.startswith('-I')
          cuda_include_args += '-isystem' + word.substring(2)
        elif word.startswith('-L')
          cuda_library_dirs += word.substring(2)
        endif
      endforeach
    endif
  endforeach

  cuda_runtime_dep = declare_dependency(
    compile_args: cuda_include_args,
    dependencies: [
      cpp.find_library('cudart_static', dirs: cuda_library_dirs),
      cpp.find_library('rt', required: false),
      dependency('dl'),
      dependency('threads'),
    ],
  )
else
  cuda_runtime_dep = dependency('cuda', include_type: 'system')
endif

# Meson hands a dependency's flags to every language. GCC reads nvcc's short spelling as a linker
# option and ignores it when compiling. Other compilers warn, which here would be an error.
lambda_flag = '-extended-lambda'
furrow_args = has_nvcc ? [lambda_flag] : []
if has_nvcc and cpp.get_id() != 'gcc' and not meson.is_subproject()
  add_project_arguments(lambda_flag, language: 'cuda')
  furrow_args = []
endif

# A project that has chosen its standard keeps it.
if get_option(has_nvcc ? 'cuda_std' : 'cpp_std') == 'none'
  furrow_args += '-std=c++20'
endif

furrow_dep = declare_dependency(
  include_directories: 'include',
  compile_args: furrow_args,
  dependencies: cuda_runtime_dep,
)
meson.override_dependency('furrow', furrow_dep)

if meson.is_subproject()
  subdir_done()
endif

install_subdir('include/furrow', install_dir: get_option('includedir'))
install_data('LICENSE', install_dir: get_option('datadir') / 'doc/furrow')
subdir('packaging')

# No -Wpedantic: the line directives in nvcc's generated code set it off.
add_project_arguments('-Wconversion', '-Wshadow', language: 'cpp')

kernels = get_option('kernels').require(has_nvcc, error_message: 'there is no nvcc').allowed()
if kernels and nvcc.version().version_compare('<12.4')
  error(
    'furrow needs nvcc 12.4 or newer, but this is nvcc @0@.'.format(nvcc.version()),
    'Install a newer CUDA Toolkit, or give -Dkernels=disabled to compile no CUDA code.',
  )
endif
gpu_arch = kernels ? get_option('gpu_arch') : 'none'
# For device code whose speed nobody will see.
unrun_kernel_args = []
if gpu_arch == 'auto'
  gpu_probe = nvcc.run(
    '''int main() {
      cudaDeviceProp card{};
      return cudaGetDeviceProperties(&card, 0) != cudaSuccess || card.major * 10 + card.minor < 75;
    }''',
    name: 'a program that needs a GPU of compute capability 7.5',
  )
  gpu_arch = gpu_probe.compiled() and gpu_probe.returncode() == 0 ? 'native' : 'sm_90'
  if gpu_arch != 'native' and nvcc.version().version_compare('>=13')
    unrun_kernel_args = ['--Ofast-compile=max']
  endif
endif
if kernels
  add_project_arguments('-arch=' + gpu_arch, '-Xcompiler=-Wconversion,-Wshadow', language: 'cuda')
  add_project_link_arguments('-arch=' + gpu_arch, language: 'cuda')
  if get_option('werror')
    add_project_arguments('-Werror=all-warnings', language: 'cuda')
  endif
endif

photograph_arg = '-DPHOTOGRAPH="@0@"'.format(
  meson.project_source_root() / 'tests/examples/data/coins.png',
)

openmp_dep = dependency('openmp', language: 'cpp', required: false)

# Nothing below is built by default, so `meson install` only copies files. `meson test` builds what
# it runs.
#
# Each library is looked for with pkg-config and CMake, and then on the compiler's own search
# paths, since a machine may have neither program.
examples = get_option('examples')
png_dep = dependency('libpng', required: false, include_type: 'system')
if not png_dep.found()
  png_dep = cpp.find_library(
    'png',
    has_headers: 'png.h',
    required: examples.enabled() or get_option('benchmarks').enabled(),
  )
endif
build_examples = examples.allowed() and png_dep.found()
if build_examples
  subdir('examples')
endif

tests = get_option('tests')
doctest_dep = dependency('doctest', required: false, include_type: 'system')
if tests.allowed() and not doctest_dep.found()
  if cpp.has_header('doctest/doctest.h', required: tests)
    doctest_dep = declare_dependency()
  endif
endif
build_tests = tests.allowed() and doctest_dep.found()
if build_tests
  subdir('tests')
  if build_examples
    subdir('tests/examples')
  endif
endif

benchmarks = get_option('benchmarks').require(kernels, error_message: 'they need kernels')
benchmark_dep = dependency('benchmark', required: false, include_type: 'system')
if not benchmark_dep.found()
  benchmark_dep = cpp.find_library(
    'benchmark',
    has_headers: 'benchmark/benchmark.h',
    required: benchmarks,
  )
  if benchmark_dep.found()
    meson.override_dependency('benchmark', declare_dependency(dependencies: benchmark_dep))
  endif
endif
if benchmarks.allowed() and benchmark_dep.found() and png_dep.found()
  subdir('bench')
endif

summary(
  {
    'CUDA architecture': gpu_arch,
    'Optimised kernels in the tests': kernels and unrun_kernel_args.length() == 0,
    'OpenMP': openmp_dep.found(),
    'Tests (need doctest)': build_tests,
    'Examples (need libpng)': build_examples,
  },
  bool_yn: true,
)
