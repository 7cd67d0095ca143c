/* The table of functions, and those whose answer never changes. */
#include "pjrt/plugin.h"

#include <pthread.h>
#include <string.h>

char tg_pjrt_device, tg_pjrt_ready_event;
void *tg_pjrt_memory;
static char client, description;

static void *const devices[] = {&tg_pjrt_device};
static void *const memories[] = {&tg_pjrt_memory};
static const int replica_and_partition[2] = {0, 0};

/* Defines a function that sets some fields of its query. */
#define ANSWER(name, ...)                    \
  static pjrt_error *name(void *arguments) { \
    pjrt_query *q = arguments;               \
    __VA_ARGS__;                             \
    return nullptr;                          \
  }
#define TEXT(name, text) ANSWER(name, q->items = (text), q->count = strlen(q->items))

static void keep(void *) {}

ANSWER(nothing, (void)q)
ANSWER(yes, q->flag = true)
ANSWER(no, q->flag = false)
ANSWER(zero, q->number = 0)
ANSWER(size_zero, q->size = 0)
ANSWER(size_one, q->size = 1)
ANSWER(the_device, q->object = &tg_pjrt_device)
ANSWER(the_description, q->object = &description)
ANSWER(the_memory, q->object = &tg_pjrt_memory)
ANSWER(ready_event, q->object = &tg_pjrt_ready_event)
ANSWER(all_devices, q->items = devices, q->count = 1)
ANSWER(all_memories, q->items = memories, q->count = 1)
ANSWER(logical_ids, q->items = replica_and_partition, q->count = 1)
ANSWER(empty_list, q->items = nullptr, q->count = 0)
ANSWER(no_attributes, q->counted.items = nullptr, q->counted.count = 0)
ANSWER(lend_nothing, q->lent.items = "", q->lent.count = 0, q->lent.owner = nullptr,
       q->lent.release = keep)
ANSWER(call_now, q->callback.call(nullptr, q->callback.context))
TEXT(platform_name, "tegula")
TEXT(platform_version, tg_version())
TEXT(device_name, "TegulaDevice(id=0)")
TEXT(memory_kind, "device")
TEXT(memory_name, "TegulaMemory(id=0)")
TEXT(entry_name, "main")

static pjrt_error *unimplemented(void *) {
  return tg_pjrt_error(PJRT_UNIMPLEMENTED, "Tegula's PJRT plugin does not provide this");
}

static pjrt_error *look_up_device(void *arguments) {
  pjrt_query *q = arguments;
  q->lookup.object = &tg_pjrt_device;
  return q->lookup.id ? tg_pjrt_error(PJRT_INVALID_ARGUMENT, "Tegula's one device has id 0")
                      : nullptr;
}

static pjrt_error *create_client(void *arguments) {
  ((pjrt_client_creation *)arguments)->client = &client;
  return nullptr;
}

/* jaxlib sends the older of this version and its own. */
static pjrt_error *plugin_attributes(void *arguments) {
  static const char name[] = "stablehlo_current_version";
  static const int64_t version[] = {1, 20, 0};
  static const pjrt_named_list attribute = {
      {sizeof attribute, nullptr}, name, sizeof name - 1, PJRT_INT64_LIST, version, 3};
  pjrt_plugin_attributes *attributes = arguments;
  attributes->items = &attribute;
  attributes->count = 1;
  return nullptr;
}

/* Each comment is the slot's name in PJRT, less its prefix. */
static pjrt_api api = {{sizeof api, nullptr},
                       {sizeof(pjrt_header) + 2 * sizeof(int), nullptr},
                       PJRT_MAJOR_VERSION,
                       PJRT_MINOR_VERSION,
                       {
                           [0] = tg_pjrt_error_destroy,       /* Error_Destroy */
                           [1] = tg_pjrt_error_message,       /* Error_Message */
                           [2] = tg_pjrt_error_code,          /* Error_GetCode */
                           [3] = nothing,                     /* Plugin_Initialize */
                           [4] = plugin_attributes,           /* Plugin_Attributes */
                           [5] = nothing,                     /* Event_Destroy */
                           [6] = yes,                         /* Event_IsReady */
                           [7] = nothing,                     /* Event_Error */
                           [8] = nothing,                     /* Event_Await */
                           [9] = call_now,                    /* Event_OnReady */
                           [10] = create_client,              /* Client_Create */
                           [11] = nothing,                    /* Client_Destroy */
                           [12] = platform_name,              /* Client_PlatformName */
                           [13] = zero,                       /* Client_ProcessIndex */
                           [14] = platform_version,           /* Client_PlatformVersion */
                           [15] = all_devices,                /* Client_Devices */
                           [16] = all_devices,                /* Client_AddressableDevices */
                           [17] = look_up_device,             /* Client_LookupDevice */
                           [18] = look_up_device,             /* Client_LookupAddressableDevice */
                           [19] = all_memories,               /* Client_AddressableMemories */
                           [20] = tg_pjrt_compile,            /* Client_Compile */
                           [22] = tg_pjrt_upload,             /* Client_BufferFromHostBuffer */
                           [23] = zero,                       /* DeviceDescription_Id */
                           [24] = zero,                       /* DeviceDescription_ProcessIndex */
                           [25] = no_attributes,              /* DeviceDescription_Attributes */
                           [26] = platform_name,              /* DeviceDescription_Kind */
                           [27] = device_name,                /* DeviceDescription_DebugString */
                           [28] = device_name,                /* DeviceDescription_ToString */
                           [29] = the_description,            /* Device_GetDescription */
                           [30] = yes,                        /* Device_IsAddressable */
                           [31] = zero,                       /* Device_LocalHardwareId */
                           [32] = all_memories,               /* Device_AddressableMemories */
                           [33] = the_memory,                 /* Device_DefaultMemory */
                           [35] = zero,                       /* Memory_Id */
                           [36] = memory_kind,                /* Memory_Kind */
                           [37] = memory_name,                /* Memory_DebugString */
                           [38] = memory_name,                /* Memory_ToString */
                           [39] = all_devices,                /* Memory_AddressableByDevices */
                           [40] = tg_pjrt_executable_destroy, /* Executable_Destroy */
                           [41] = entry_name,                 /* Executable_Name */
                           [42] = size_one,                   /* Executable_NumReplicas */
                           [43] = size_one,                   /* Executable_NumPartitions */
                           [44] = tg_pjrt_output_count,       /* Executable_NumOutputs */
                           [45] = size_zero, /* Executable_SizeOfGeneratedCodeInBytes */
                           [50] = tg_pjrt_executable_destroy, /* LoadedExecutable_Destroy */
                           [51] = tg_pjrt_executable_share,   /* LoadedExecutable_GetExecutable */
                           [52] = all_devices,            /* LoadedExecutable_AddressableDevices */
                           [53] = nothing,                /* LoadedExecutable_Delete */
                           [54] = no,                     /* LoadedExecutable_IsDeleted */
                           [55] = tg_pjrt_execute,        /* LoadedExecutable_Execute */
                           [58] = tg_pjrt_buffer_destroy, /* Buffer_Destroy */
                           [59] = tg_pjrt_buffer_type,    /* Buffer_ElementType */
                           [60] = tg_pjrt_buffer_dims,    /* Buffer_Dimensions */
                           [61] = tg_pjrt_buffer_dims,    /* Buffer_UnpaddedDimensions */
                           [62] = empty_list,             /* Buffer_DynamicDimensionIndices */
                           [64] = tg_pjrt_buffer_bytes,   /* Buffer_OnDeviceSizeInBytes */
                           [65] = the_device,             /* Buffer_Device */
                           [66] = the_memory,             /* Buffer_Memory */
                           [67] = tg_pjrt_buffer_delete,  /* Buffer_Delete */
                           [68] = tg_pjrt_buffer_is_deleted, /* Buffer_IsDeleted */
                           [69] = tg_pjrt_buffer_copy,       /* Buffer_CopyToDevice */
                           [70] = tg_pjrt_download,          /* Buffer_ToHostBuffer */
                           [71] = yes,                       /* Buffer_IsOnCpu */
                           [72] = ready_event,               /* Buffer_ReadyEvent */
                           [73] = tg_pjrt_buffer_data,       /* Buffer_UnsafePointer */
                           [74] = tg_pjrt_buffer_hold,   /* Buffer_IncreaseExternalReferenceCount */
                           [75] = tg_pjrt_buffer_let_go, /* Buffer_DecreaseExternalReferenceCount */
                           [76] = tg_pjrt_buffer_data,   /* Buffer_OpaqueDeviceMemoryDataPointer */
                           [92] = tg_pjrt_buffer_copy,   /* Buffer_CopyToMemory */
                           [97] = zero,                  /* Memory_Kind_Id */
                           [117] = lend_nothing,         /* LoadedExecutable_GetDeviceAssignment */
                           [128] = lend_nothing,         /* Device_GetAttributes */
                           [130] = logical_ids, /* LoadedExecutable_AddressableDeviceLogicalIds */
                           [132] = nothing,     /* Error_ForEachPayload */
                       }};

/* jaxlib calls a slot without checking it for NULL. */
static void fill_other_slots(void) {
  for (int i = 0; i < PJRT_SLOT_COUNT; i++)
    if (!api.slots[i]) api.slots[i] = unimplemented;
}

const pjrt_api *GetPjrtApi(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, fill_other_slots);
  return &api;
}
