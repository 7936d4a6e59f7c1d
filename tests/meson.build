# Every test is in one of the suites library, scripts, docs and examples. It may also be in
#   gpu           if it has cases that need a GPU
#   thorough      if a plain `./dev test` leaves it to --all and --gpu-only, for its time
#   integration   if only `./dev test --all` runs it
#   release       if only `./dev compilers` does
integration = get_option('integration').allowed()
python = find_program('python3')
script_settings = {
  'env': {
    'PYTHONPATH': meson.current_source_dir() / 'support',
    # The scripts start many short programs, whose CUDA contexts are then quicker to make.
    'CUDA_DEVICE_MAX_CONNECTIONS': '2',
    'FURROW_UNRUN_KERNEL_FLAGS': ' '.join(unrun_kernel_args),
  },
  'protocol': 'tap',
  'timeout': 2400,
}

test_deps = [furrow_dep, doctest_dep, openmp_dep]
case_args = kernels ? [] : ['-DWITHOUT_KERNELS']
case_args += get_option('gpu_cases_only') ? ['-DWITHOUT_CPU_CASES'] : []
# Host code takes half the time to compile, so it is optimised only where it has much to do. Device
# code is optimised regardless, which at optimization=0 it would not be: that means -G.
suite_settings = {
  'build_by_default': false,
  'override_options': ['optimization=plain'],
  'include_directories': include_directories('.'),
  'cpp_args': case_args,
  'cuda_args': [
    '--pre-include=' + meson.current_source_dir() / 'support/both_ways.hpp',
    case_args,
    unrun_kernel_args,
  ],
}
busy_settings = suite_settings + {
  'override_options': ['optimization=' + (get_option('b_sanitize') == 'none' ? '1' : 'g')],
}
# Billions of items need vectorised loops, wherever the CPU takes them.
has_large_cpu_cases = get_option('b_sanitize') == 'none' and not get_option('gpu_cases_only')
large_settings = suite_settings
large_settings += has_large_cpu_cases ? {'override_options': ['optimization=3']} : {}
test_main = static_library(
  'test-main',
  'support/main.cpp',
  dependencies: test_deps,
  kwargs: suite_settings,
)

# Unless the build is a unity one, each file is a program, so that the GPU suites run side by
# side. The slow ones come first.
busy_suites = [
  'stencil/stencil.cu',
  'filter/lazy_gaussian.cu',
  'filter/lazy_morphology.cu',
  'filter/lazy_others.cu',
  'compose/graphs.cu',
  'compose/scales.cu',
  'compose/chains.cu',
  'compose/sinks.cu',
  'compose/iterate.cu',
  'compose/maps.cu',
  'compose/counted.cu',
  'label/label.cu',
  'label/measure.cu',
  'scan/scan.cu',
  'scan/expand.cu',
  'compact/runs.cu',
  'reduce/numbers.cu',
  'reduce/lines.cu',
  'volume/stencil3.cu',
  'volume/batch.cu',
  'volume/iterate3.cu',
  'volume/rows.cu',
  'map/rows.cu',
  'compact/numbers.cu',
  'compact/structs.cu',
  'differential/words.cu',
  'differential/structs.cu',
  'differential/bytes.cu',
  'differential/volumes.cu',
  'filter/correlate.cpp',
  'filter/morphology.cpp',
  'filter/median.cpp',
  'filter/box_mean.cpp',
  'filter/frames.cpp',
  'filter/lbp.cpp',
  'filter/separable.cpp',
  'volume/filters.cpp',
  'stencil/sample.cu',
  'map/elementwise.cu',
  'reduce/totals.cu',
  'filter/extremes.cpp',
  'device/windows.cu',
]
large_suites = ['compact/scale.cu', 'volume/scale.cu']
suites = ['public_names/names.cu', 'interop/thrust.cu'] + large_suites + busy_suites + [
  'runtime.cu',
  'view/bools.cu',
  'compact/room.cu',
  'compose/pitfalls.cu',
  'map/results.cu',
  'map/indices.cu',
  'reduce/reduce.cu',
  'compact/forms.cu',
  'bands/bands.cu',
  'stencil/sampler.cu',
  'array/array.cu',
  'array/transfer.cpp',
  'compact/predicates.cu',
  'core/saturate.cu',
  'interop/toolkit.cu',
  'view/view.cpp',
  'view/containers.cpp',
  'device/appender.cu',
]
gpu_only_suites = [
  'device/groups.cu',
  'device/tiles.cu',
  'compact/thrust.cu',
  'scan/cub.cu',
  'kernel/names.cu',
  'streams.cu',
  'graphs.cu',
  'first_capture.cu',
  'other_machines.cu',
  'compact/busy.cu',
  'kernel/contexts.cu',
  'kernel/look_back.cu',
  'launch/launch.cu',
]
cpu_only_suites = [
  'kernel/ranges.cpp',
  'core/core.cpp',
  'bands/plan.cpp',
  'compose/layout.cpp',
  'launch/geometry.cpp',
  'compact/layout.cpp',
  'kernel/geometry.cpp',
  'stencil/geometry.cpp',
  'filter/geometry.cpp',
  'view/overlap.cpp',
  'volume/views.cpp',
]
# Further element types and sizes for what other suites cover, comparisons with Thrust and CUB, and
# rare uses of the runtime that each need a program of their own.
thorough_suites = large_suites + [
  'differential/volumes.cu',
  'compact/structs.cu',
  'compact/busy.cu',
  'kernel/contexts.cu',
  'kernel/names.cu',
  'other_machines.cu',
  'differential/words.cu',
  'differential/structs.cu',
  'interop/thrust.cu',
  'compact/thrust.cu',
  'scan/cub.cu',
  'device/groups.cu',
  'device/tiles.cu',
]
filters = [
  'filter/compiled/frames.cu', # first, so that its macros count in a unity build too
  'filter/compiled/median.cu',
  'filter/compiled/correlate.cu',
  'filter/compiled/volumes.cu',
  'filter/compiled/morphology.cu',
  'filter/compiled/gaussian.cu',
  'filter/compiled/lbp.cu',
  'filter/compiled/box_mean.cu',
]
# Further names that select a test.
aliases = {
  'public_names/names.cu': 'public_names',
  'reduce/reduce.cu': 'reduce',
}

foreign_suites = []
foreign_deps = {}
if integration
  cpp.has_header_symbol('dlpack/dlpack.h', 'DLManagedTensorVersioned', required: true)
  opencv_dep = dependency('opencv4', required: false, include_type: 'system')
  if not opencv_dep.found()
    opencv_dep = cpp.find_library('opencv_core', has_headers: 'opencv2/core.hpp')
  endif
  foreign_suites = ['interop/dlpack.cu', 'interop/opencv.cu']
  foreign_deps = {'interop/opencv.cu': opencv_dep, 'docs/interop.md': opencv_dep}
endif
suites = (kernels ? gpu_only_suites : []) + suites + foreign_suites + cpu_only_suites

if kernels
  subdir('docs')
endif

# Meson chooses a compiler by a file's suffix, so without kernels it is given copies.
sources = {}
foreach path : filters + suites
  copied = not kernels and path.endswith('.cu')
  sources += {path: copied ? import('fs').copyfile(path, path.underscorify() + '.cpp') : files(path)}
endforeach
if not kernels
  # Unlike nvcc, the C++ compiler has to be told where CCCL is.
  foreach arg : cuda_include_args
    test_deps += declare_dependency(compile_args: arg / 'cccl')
  endforeach
endif

filter_sources = []
foreach path : filters
  filter_sources += sources[path]
endforeach
compiled_filters = static_library(
  'compiled-filters',
  filter_sources,
  dependencies: test_deps,
  kwargs: get_option('gpu_cases_only') ? suite_settings : busy_settings,
)

# Beside those in filter/ and differential/, the suites that link them.
filtering_suites = ['kernel/names.cu', 'runtime.cu', 'graphs.cu', 'volume/filters.cpp']

# A unity build joins the suites that have the same settings and compiler. These need a process,
# macros or headers of their own.
lone_suites = large_suites + foreign_suites + [
  'public_names/names.cu',
  'streams.cu',
  'runtime.cu',
  'graphs.cu',
  'first_capture.cu',
  'other_machines.cu',
  'compact/busy.cu',
  'core/core.cpp',
  'kernel/contexts.cu',
  'kernel/names.cu',
  'kernel/ranges.cpp',
  'view/containers.cpp',
]
programs = {}
joined = {}
foreach path : suites
  name = path.split('.')[0].replace('/', '-')
  if meson.is_unity() and path not in lone_suites
    kind = path in thorough_suites ? 'thorough-' : ''
    kind += (path in busy_suites ? 'busy-' : 'light-') + path.split('.')[1]
    before = joined.get(kind, 0)
    joined += {kind: before + 1}
    name = '@0@-@1@'.format(kind, before / get_option('unity_size') + 1)
  endif
  programs += {name: programs.get(name, []) + [path]}
endforeach

foreach name, paths : programs
  program_sources = []
  tags = ['library']
  is_thorough = true
  libraries = [test_main]
  foreach path : paths
    program_sources += sources[path]
    tags += aliases.get(path, [])
    tags += path in cpu_only_suites or 'gpu' in tags ? [] : 'gpu'
    if path.split('/')[0] in ['filter', 'differential'] or path in filtering_suites
      libraries = [test_main, compiled_filters]
    endif
    is_thorough = is_thorough and path in thorough_suites
  endforeach
  first = paths[0]
  tags += first in foreign_suites ? 'integration' : []
  tags += is_thorough ? 'thorough' : []
  settings = first in busy_suites ? busy_settings : suite_settings
  program = executable(
    name,
    program_sources,
    link_with: libraries,
    dependencies: [test_deps, foreign_deps.get(first, [])],
    kwargs: first in large_suites ? large_settings : settings,
  )
  test(name, program, protocol: 'tap', suite: tags, timeout: 600)
endforeach

if not kernels
  subdir_done()
endif

loaded = suite_settings + {'dependencies': test_deps}
stops = []
device_stops = []
foreach name, args : {'stops': [], 'unchecked': ['-DNDEBUG']}
  settings = loaded + {'cuda_args': [unrun_kernel_args, args]}
  stops += executable(name, 'mistakes' / name + '.cu', kwargs: settings)
  device_stops += executable('device-' + name, 'device/stops.cu', kwargs: settings)
endforeach
scipy = shared_module('filters', 'scipy/filters.cpp', link_with: compiled_filters, kwargs: loaded)
scipy_blobs = shared_module('blobs', 'scipy/blobs.cu', kwargs: loaded)

# Each script, by its test's name, with its arguments and its further suites.
scripts = {
  'structure': ['structure/test_structure.py', [], []],
  'stops': ['mistakes/test_stops.py', stops, 'gpu'],
  'device-stops': ['device/test_stops.py', device_stops, ['gpu', 'thorough']],
  'scipy': ['scipy/test_scipy.py', scipy, 'gpu'],
  'scipy-blobs': ['scipy/test_blobs.py', scipy_blobs, ['gpu', 'scipy']],
  'compile-errors': ['mistakes/test_compile_errors.py', nvcc.cmd_array(), 'thorough'],
}
if integration
  tensors = shared_module(
    'tensors',
    'interop/tensors.cu',
    kwargs: loaded + {'cuda_args': unrun_kernel_args},
  )
  scripts += {
    'machines': ['tools/test_machines.py', [], 'integration'],
    'machines-and-meson': ['tools/test_machines.py', nvcc.cmd_array(), 'release'],
    'frameworks': ['interop/test_frameworks.py', tensors, ['integration', 'gpu']],
    'old-dlpack': ['interop/test_old_dlpack.py', [], 'integration'],
    'pytorch': ['examples/test_pytorch.py', [], ['integration', 'gpu']],
    'nvrtc': ['device/test_nvrtc.py', [], 'integration'],
    'cupy': ['examples/test_cupy.py', [], ['integration', 'gpu']],
    'packaging': ['packaging/test_packaging.py', nvcc.cmd_array(), ['integration', 'gpu']],
    'headers': ['guest/test_headers.py', [nvcc.cmd_array(), 'public'], 'integration'],
    'private-headers': ['guest/test_headers.py', [nvcc.cmd_array(), 'private'], 'release'],
    'resources': ['guest/test_resources.py', nvcc.cmd_array(), 'integration'],
    'linking': ['guest/test_linking.py', nvcc.cmd_array(), ['integration', 'gpu']],
    'compilers': ['guest/test_compilers.py', nvcc.cmd_array(), ['release', 'gpu']],
  }
endif

# Meson would have malloc overwrite memory, which only slows down the compilers that scripts run.
compiling = {'env': script_settings['env'] + {'MALLOC_PERTURB_': '0'}}
foreach name, script : scripts
  compiles = script[0].startswith('guest/') or name in ['compile-errors', 'packaging']
  test(
    name,
    python,
    args: [files(script[0]), script[1]],
    suite: ['scripts', script[2]],
    kwargs: script_settings + (compiles ? compiling : {}),
  )
endforeach
