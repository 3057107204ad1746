// Package vk binds the part of Vulkan that the driver uses. To gain a constant,
// struct or command, use it in the parent package and run go generate here, with
// the headers that subset.Khronos finds.
//
// Names are Vulkan's without the prefix, and constants are in camel case:
// VK_SHADER_STAGE_COMPUTE_BIT is ShaderStageComputeBit. Enums and flags are plain
// integers. A command that returns a VkResult returns an error, after the Result
// if it can succeed in several ways.
//
// Whatever a command's arguments point to, at any depth, is on Go's heap, which
// does not move, and stays alive for the call. Vulkan keeps none of it afterwards.
// So a hot path avoids allocation by passing structs that are on the heap already.
package vk

//go:generate go run ./gen
