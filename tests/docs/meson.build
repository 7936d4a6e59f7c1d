# The code in the manual is compiled, and on a GPU it is run.
pages = [
  'README.md',
  'docs/views.md',
  'docs/launch.md',
  'docs/kernels.md',
  'docs/sums.md',
  'docs/compaction.md',
  'docs/stencils.md',
  'docs/filters.md',
  'docs/blobs.md',
  'docs/composition.md',
  'docs/volumes.md',
  'docs/bands.md',
]
if integration
  pages += ['docs/interop.md', 'docs/coming-from.md']
  # Where NPP's headers have come without its libraries, the page that calls it is only compiled.
  npp = []
  foreach name : ['nppif', 'nppc']
    npp += cpp.find_library(name, dirs: cuda_library_dirs, required: false)
  endforeach
  foreign_deps += {'docs/coming-from.md': npp}
endif

foreach path : pages
  name = 'docs-' + import('fs').stem(path).to_lower()
  page = files('../..' / path)
  source = custom_target(
    output: name + '.cu',
    command: [python, files('extract.py'), page, '@OUTPUT@'],
  )
  links = path != 'docs/coming-from.md' or npp[0].found()
  program = build_target(
    name,
    source,
    target_type: links ? 'executable' : 'static_library',
    # An example names its results, and then has no use for them.
    cuda_args: ['-diag-suppress=177,550', '-Xcompiler=-Wno-unused', unrun_kernel_args],
    override_options: ['optimization=plain'],
    dependencies: [furrow_dep, foreign_deps.get(path, [])],
    build_by_default: false,
  )
  test(
    name,
    python,
    args: [files('test_page.py'), page, program],
    suite: [
      'docs',
      'gpu',
      path in foreign_deps ? 'integration' : [],
      path == 'README.md' ? [] : 'thorough',
    ],
    kwargs: script_settings,
  )
endforeach
