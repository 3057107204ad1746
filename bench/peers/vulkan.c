// The Vulkan side of the rows record and round-trip. It is driven as main.cu is, and
// uses the first device whose name contains $PEER_CARD.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <vulkan/vulkan.h>

#include "link.h"  // link.comp, as the array linkCode

enum { items = 1024, bytes = 4 * items, groupSize = 256, most = 16 };

static void fail(const char *what) {
  fprintf(stderr, "vulkan-peer: %s failed\n", what);
  exit(1);
}

#define CHECK(call) ((call) == VK_SUCCESS ? (void)0 : fail(#call))

typedef struct {
  VkBuffer buffer;
  VkDeviceMemory memory;
  VkDeviceAddress address;
} Array;

static VkPhysicalDevice card;
static VkDevice device;
static VkQueue queue;
static VkCommandBuffer commands;
static VkFence fence;
static VkPipelineLayout layout;
static VkPipeline pipelines[2];
static Array arrays[2];

static void findCard(void) {
  VkInstance instance;
  VkApplicationInfo app = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
  CHECK(vkCreateInstance(&(VkInstanceCreateInfo){VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &app}, NULL, &instance));
  VkPhysicalDevice cards[most];
  uint32_t count = most;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, cards));
  const char *wanted = getenv("PEER_CARD");
  for (uint32_t i = 0; i < count && !card; i++) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(cards[i], &properties);
    if (!wanted || strstr(properties.deviceName, wanted)) card = cards[i];
  }
  if (!card) fail("finding the card");
}

// computeFamily prefers one without graphics, as Weft does.
static uint32_t computeFamily(void) {
  VkQueueFamilyProperties families[most];
  uint32_t count = most, found = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(card, &count, families);
  for (uint32_t i = 0; i < count; i++) {
    if ((families[i].queueFlags & (VK_QUEUE_COMPUTE_BIT | VK_QUEUE_GRAPHICS_BIT)) == VK_QUEUE_COMPUTE_BIT) found = i;
  }
  return found;
}

static void openDevice(void) {
  uint32_t family = computeFamily();
  VkDeviceQueueCreateInfo queues = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = family, .queueCount = 1,
                                    .pQueuePriorities = &(float){0.5f}};
  VkPhysicalDeviceVulkan12Features features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, .bufferDeviceAddress = VK_TRUE};
  VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
  CHECK(vkCreateDevice(card, &info, NULL, &device));
  vkGetDeviceQueue(device, family, 0, &queue);

  VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                  .queueFamilyIndex = family};
  VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &pool, NULL, &buffer.commandPool));
  CHECK(vkAllocateCommandBuffers(device, &buffer, &commands));
  CHECK(vkCreateFence(device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL, &fence));
}

typedef struct {
  VkDeviceAddress dst, src;
  uint32_t n;
} Args;

static void buildPipelines(void) {
  VkPipelineLayoutCreateInfo args = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, .pushConstantRangeCount = 1,
                                     .pPushConstantRanges = &(VkPushConstantRange){VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(Args)}};
  CHECK(vkCreatePipelineLayout(device, &args, NULL, &layout));
  VkPipelineShaderStageCreateInfo stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                           .pName = "main"};
  VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = sizeof linkCode, .pCode = linkCode};
  CHECK(vkCreateShaderModule(device, &code, NULL, &stage.module));
  for (uint32_t k = 1; k <= 2; k++) {
    stage.pSpecializationInfo = &(VkSpecializationInfo){1, &(VkSpecializationMapEntry){0, 0, sizeof k}, sizeof k, &k};
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = layout};
    CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipelines[k - 1]));
  }
}

static Array newArray(VkMemoryPropertyFlags wanted) {
  Array a;
  VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = bytes,
                             .usage = VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                      VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  CHECK(vkCreateBuffer(device, &info, NULL, &a.buffer));
  VkMemoryRequirements needs;
  VkPhysicalDeviceMemoryProperties memory;
  vkGetBufferMemoryRequirements(device, a.buffer, &needs);
  vkGetPhysicalDeviceMemoryProperties(card, &memory);
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || (memory.memoryTypes[type].propertyFlags & wanted) != wanted) {
    if (++type == memory.memoryTypeCount) fail("finding a type of memory");
  }
  VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO, .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  CHECK(vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type}, NULL, &a.memory));
  CHECK(vkBindBufferMemory(device, a.buffer, a.memory, 0));
  a.address = vkGetBufferDeviceAddress(device, &(VkBufferDeviceAddressInfo){VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = a.buffer});
  return a;
}

static void begin(void) { CHECK(vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO})); }

static void barrier(VkPipelineStageFlags stages, VkAccessFlags written, VkAccessFlags used) {
  vkCmdPipelineBarrier(commands, stages, stages, 0, 1, &(VkMemoryBarrier){VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, written, used}, 0, NULL, 0, NULL);
}

static void submitAndWait(void) {
  CHECK(vkQueueSubmit(queue, 1, &(VkSubmitInfo){VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands}, fence));
  CHECK(vkWaitForFences(device, 1, &fence, VK_TRUE, UINT64_MAX));
  CHECK(vkResetFences(device, 1, &fence));
}

static void copy(Array dst, Array src) {
  begin();
  vkCmdCopyBuffer(commands, src.buffer, dst.buffer, 1, &(VkBufferCopy){.size = bytes});
  barrier(VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_MEMORY_WRITE_BIT, VK_ACCESS_MEMORY_READ_BIT);
  CHECK(vkEndCommandBuffer(commands));
  submitAndWait();
}

static void recordChain(int length) {
  begin();
  for (int left = length - 1; left >= 0; left--) {
    int to = left % 2;
    Args args = {arrays[to].address, arrays[1 - to].address, items};
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipelines[to]);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof args, &args);
    vkCmdDispatch(commands, items / groupSize, 1, 1);
    barrier(VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, VK_ACCESS_SHADER_WRITE_BIT, VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT);
  }
  CHECK(vkEndCommandBuffer(commands));
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

static void reply(const void *data, size_t size) {
  if (fwrite(data, 1, size, stdout) != size || fflush(stdout) != 0) fail("writing");
}

int main(int argc, char **argv) {
  if (argc != 5 || atoi(argv[3]) != bytes || atoi(argv[4]) != bytes) fail("understanding ROW LENGTH 4096 4096");
  int recording = strcmp(argv[1], "record") == 0, length = atoi(argv[2]);
  findCard();
  openDevice();
  buildPipelines();

  void *host;
  Array staging = newArray(VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  CHECK(vkMapMemory(device, staging.memory, 0, bytes, 0, &host));
  for (int i = 0; i < 2; i++) {
    if (fread(host, 1, bytes, stdin) != bytes) fail("reading");
    arrays[i] = newArray(VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
    copy(arrays[i], staging);
  }
  recordChain(length);
  submitAndWait();
  copy(staging, arrays[0]);
  reply(host, bytes);

  recordChain(length);
  for (int64_t count; fread(&count, sizeof count, 1, stdin) == 1;) {
    double start = now();
    for (int64_t i = 0; i < count; i++) recording ? recordChain(length) : submitAndWait();
    double seconds = now() - start;
    reply(&seconds, sizeof seconds);
  }
}
