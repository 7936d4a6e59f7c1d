test(
  'readers',
  executable(
    'readers',
    'readers.cpp',
    include_directories: ['..', '../../examples'],
    link_with: [test_main, example_support],
    dependencies: [test_deps, example_deps],
    build_by_default: false,
  ),
  protocol: 'tap',
  suite: 'library',
  timeout: 600,
)

foreach name, program : example_programs
  script = 'test_' + name + '.py'
  if not import('fs').exists(script)
    script = 'test_small_examples.py'
  endif
  launcher = name == 'mpi_heat' ? [find_program('mpirun', 'mpirun.openmpi')] : []
  test(
    name,
    python,
    args: [files(script), program, launcher],
    suite: ['examples', 'gpu', name == 'mpi_heat' ? 'integration' : []],
    kwargs: script_settings,
  )
endforeach
