# How other build systems find an installed furrow. The files are the same for every architecture.

# pkg-config gives nvcc and the C++ compiler the same flags, also when they link, where GCC takes
# the lambda flag for `-e xtended-lambda`: the program's entry point. So the two read these words in
# different pairs. To nvcc, `-dp -B` is a drive prefix, which only Windows has a use for. To GCC,
# `-dp` adds comments to the assembly, and `-B FLAG` is a folder that does not exist.
lambda_flag_for_nvcc_alone = ['-dp', '-B', lambda_flag]

import('pkgconfig').generate(
  name: 'furrow',
  description: 'Header-only CUDA primitives: launch helpers, pitched views, compaction, stencils',
  extra_cflags: ['-std=c++20', lambda_flag_for_nvcc_alone],
  install_dir: get_option('datadir') / 'pkgconfig',
)

cmake_dir = get_option('datadir') / 'cmake/furrow'
cmake_values = {
  'version': meson.project_version(),
  'include_dir': import('fs').relative_to(
    get_option('prefix') / get_option('includedir'),
    get_option('prefix') / cmake_dir,
  ),
}
install_data('furrow-target.cmake', install_dir: cmake_dir)
foreach name : ['furrow-config.cmake', 'furrow-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake_values,
    install_dir: cmake_dir,
  )
endforeach
