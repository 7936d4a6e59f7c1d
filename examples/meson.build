example_deps = [furrow_dep, openmp_dep, png_dep, dependency('zlib', include_type: 'system')]

example_support = static_library(
  'example-support',
  'support/options.cpp',
  'support/output_file.cpp',
  'support/program.cpp',
  'support/read_png.cpp',
  'support/write_png.cpp',
  dependencies: example_deps,
  build_by_default: false,
)

example_programs = {}
if not kernels
  subdir_done()
endif

foreach name : [
  'bfs',
  'blobs',
  'corners',
  'demo',
  'edges',
  'even_odd',
  'graph_chain',
  'gray_scott',
  'heat',
  'mandelbrot',
  'own_kernel',
  'pitched_fill',
  'pyramid',
  'resample',
  'ring_sampler',
  'wave3d',
  'white_pixels',
]
  example_programs += {
    name: executable(
      name,
      name + '.cu',
      cuda_args: [photograph_arg, unrun_kernel_args],
      link_with: example_support,
      dependencies: example_deps,
      build_by_default: false,
    ),
  }
endforeach

if get_option('mpi').allowed()
  mpi_dep = dependency('mpi', language: 'cpp', required: false, include_type: 'system')
  if not mpi_dep.found()
    mpi_dep = cpp.find_library('mpi', has_headers: 'mpi.h', required: get_option('mpi'))
  endif
  if mpi_dep.found()
    example_programs += {
      'mpi_heat': executable(
        'mpi_heat',
        'mpi_heat.cu',
        cuda_args: '-DOMPI_SKIP_MPICXX',
        link_with: example_support,
        dependencies: [example_deps, mpi_dep],
        build_by_default: false,
      ),
    }
  endif
endif
