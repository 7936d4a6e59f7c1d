# The peers come first because they take longest to compile. They include nothing of furrow, so a
# change to its headers leaves them built.
peers = files(
  'compact/peers/cub_count.cu',
  'compact/peers/cub_partition.cu',
  'compact/peers/cub_select.cu',
  'compact/peers/cub_select_in_place.cu',
  'compact/peers/cub_where.cu',
  'compact/peers/thrust_copy_if.cu',
  'compact/peers/thrust_copy_if_zip.cu',
  'compact/peers/thrust_partition.cu',
  'compact/peers/thrust_partition_copy.cu',
  'map/peers.cu',
  'own/peers.cu',
  'reduce/peers.cu',
  'scan/peers.cu',
)

npp = []
has_npp = cpp.has_header('nppi_filtering_functions.h', args: cuda_include_args)
foreach name : ['nppif', 'nppig', 'nppim', 'nppc']
  npp += cpp.find_library(name, dirs: cuda_library_dirs, required: false)
  has_npp = has_npp and npp[-1].found()
endforeach
peers += files(has_npp ? 'filter/npp.cu' : 'filter/no_npp.cu')

harness = files(
  'main.cu',
  'support/runtime.cu',
  'support/timing.cu',
  'support/trial.cu',
  'support/workload.cu',
)

# In the order in which they run.
workloads = files(
  'map/fill.cu',
  'map/copy.cu',
  'map/tabulate.cu',
  'map/transform.cu',
  'map/for_each.cu',
  'launch/grid_stride.cu',
  'own/five_points.cu',
  'own/neighbours.cu',
  'own/rows.cu',
  'own/queues.cu',
  'reduce/whole.cu',
  'reduce/lines.cu',
  'reduce/histogram.cu',
  'scan/scan.cu',
  'compact/compact.cu',
  'compact/in_place.cu',
  'compact/zip.cu',
  'compact/split.cu',
  'compact/partition.cu',
  'compact/where.cu',
  'compact/count.cu',
  'compact/runs.cu',
  'compact/counted.cu',
  'stencil/sample.cu',
  'filter/correlate.cu',
  'filter/rank.cu',
  'filter/wide.cu',
  'label/blobs.cu',
  'checks/sums.cu',
  'compose/maps.cu',
  'compose/sinks.cu',
  'volume/rows.cu',
  'array/transfer.cu',
  'bands/stencil.cu',
  'launch/calls.cu',
  'compact/calls.cu',
  'sweep/elementwise.cu',
  'sweep/compact.cu',
  'sweep/stencil.cu',
  'sweep/short_frames.cu',
  'sweep/colour_frames.cu',
  'sweep/volumes.cu',
)

# `iterate` and `stencil3` are faster with a patch or a brick that spills a few words than with a
# smaller one. Among the separate calls `where` of bytes into index2 spills its ranks, and a batch
# brings kernels for small images that its workloads never run. `tabulate` of bytes spills one word
# where it loops over a packet for a long function, which is no slower than unrolling it. The
# pipelines bring kernels that their workloads never run, such as that for a 9x9 mean of doubles.
may_spill = files(
  'own/tabulate.cu',
  'stencil/warp.cu',
  'compose/chains.cu',
  'compose/iterate.cu',
  'pipelines/drawn.cu',
  'pipelines/corners.cu',
  'pipelines/pyramids.cu',
  'pipelines/deep.cu',
  'pipelines/sides.cu',
  'volume/batch.cu',
  'volume/gaussian.cu',
  'volume/stencil3.cu',
  'volume/iterate3.cu',
  'checks/lambdas.cu',
)

settings = {
  # Without NDEBUG, Meson also turns on CCCL's assertions, which would slow the peers.
  'override_options': ['b_ndebug=true'],
  'include_directories': include_directories('.'),
  'dependencies': [
    furrow_dep,
    dependency('benchmark', include_type: 'system'),
    png_dep,
    has_npp ? npp : [],
  ],
}

# On the architecture that furrow is tuned for, a kernel that spills registers fails the build.
measured = static_library(
  'workloads',
  workloads,
  cuda_args: [
    gpu_arch == 'sm_90' ? ['-Xptxas=--warn-on-spills,--warning-as-error'] : [],
    photograph_arg,
  ],
  kwargs: settings,
)
# Where host code is not optimised, nothing will be timed.
untimed_args = get_option('optimization') == 'plain' ? unrun_kernel_args : []
compared = static_library('peers', peers + harness, cuda_args: untimed_args, kwargs: settings)
executable(
  'furrow-bench',
  may_spill,
  objects: [compared.extract_objects(peers + harness), measured.extract_objects(workloads)],
  cuda_args: untimed_args,
  kwargs: settings,
)
executable(
  'furrow-bench-checked',
  may_spill + workloads,
  objects: compared.extract_objects(peers + harness),
  cuda_args: ['-DFURROW_CHECKED=1', photograph_arg],
  build_by_default: false,
  kwargs: settings,
)

test('report', find_program('python3'), args: files('test_report.py'), suite: 'bench')
