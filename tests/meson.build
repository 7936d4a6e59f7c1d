test_deps = [furrow_dep, doctest_dep, openmp_dep]
test_main = static_library(
  'test-main',
  'support/main.cpp',
  dependencies: test_deps,
  build_by_default: false,
)
integration = get_option('integration').allowed()

# One program for each file, so that the GPU suites run side by side. The slowest to compile first.
suites = [
  'differential/bytes.cu',
  'differential/words.cu',
  'differential/structs.cu',
  'filter/correlate.cu',
  'filter/rank.cu',
  'filter/separable.cu',
  'stencil/stencil.cu',
  'filter/lbp.cu',
  'interop/thrust.cu',
  'compact/structs.cu',
  'compact/thrust.cu',
  'compact/forms.cu',
  'launch/rows.cu',
  'compact/numbers.cu',
  'reduce.cu',
  'runtime.cu',
  'public_names/v0_1.cu',
  'first_capture.cu',
  'stencil/sample.cu',
  'bands/bands.cu',
  'array/array.cu',
  'compact/predicates.cu',
  'compact/scale.cu',
  'core/saturate.cu',
  'interop/toolkit.cu',
  'launch/elementwise.cu',
  'launch/launch.cu',
  'stencil/sampler.cu',
  'bands/plan.cpp',
  'compact/layout.cpp',
  'core/core.cpp',
  'launch/geometry.cpp',
  'stencil/geometry.cpp',
  'view/overlap.cpp',
  'view/view.cpp',
]

foreign_deps = {}
if integration
  cpp.has_header('dlpack/dlpack.h', required: true)
  opencv_dep = dependency('opencv4', required: false, include_type: 'system')
  if not opencv_dep.found()
    opencv_dep = cpp.find_library('opencv_core', has_headers: 'opencv2/core.hpp')
  endif
  suites += ['interop/dlpack.cu', 'interop/opencv.cu']
  foreign_deps = {'interop/opencv.cu': opencv_dep, 'docs/interop.md': opencv_dep}
endif

foreach source : suites
  name = source.split('.')[0].replace('/', '-')
  program = executable(
    name,
    source,
    link_with: test_main,
    dependencies: [test_deps, foreign_deps.get(source, [])],
    build_by_default: false,
  )
  test(name, program, protocol: 'tap', suite: 'library', timeout: 600)
endforeach

python = find_program('python3')
loaded = {'dependencies': [furrow_dep, openmp_dep], 'build_by_default': false}

# Each script, by its test's name, with its arguments.
scripts = {
  'stops': ['mistakes/test_stops.py', executable('stops', 'mistakes/stops.cu', kwargs: loaded)],
  'compile-errors': ['mistakes/test_compile_errors.py', nvcc.cmd_array()],
  'scipy': ['scipy/test_scipy.py', shared_module('filters', 'scipy/filters.cu', kwargs: loaded)],
}
if integration
  tensors = shared_module('tensors', 'interop/tensors.cu', kwargs: loaded)
  scripts += {
    'frameworks': ['interop/test_frameworks.py', tensors],
    'pytorch': ['examples/test_pytorch.py', []],
    'packaging': ['packaging/test_packaging.py', nvcc.cmd_array()],
    'headers': ['guest/test_headers.py', nvcc.cmd_array()],
    'linking': ['guest/test_linking.py', nvcc.cmd_array()],
    'compilers': ['guest/test_compilers.py', nvcc.cmd_array()],
  }
endif

foreach name, script : scripts
  test(
    name,
    python,
    args: [files(script[0]), script[1]],
    env: {'PYTHONPATH': meson.current_source_dir() / 'support'},
    protocol: 'tap',
    suite: 'scripts',
    timeout: 2400,
  )
endforeach

subdir('docs')
