-- One row per machine attribute that ad_hardware reads.
select
    unnest([
        'CpuFamily', 'CpuModelNumber', 'CpuCacheSize', 'DetectedCpus', 'Microarch', 'Arch', 'GPUs_DeviceName',
        'CUDADeviceName'
    ]) as attribute
union
select cpu_model_attribute from settings where cpu_model_attribute is not null
