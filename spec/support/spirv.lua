-- The SPIR-V module of: kernel void f(global uint *x) { *x = 42; }
-- The 42 is the specialisation constant with the ID 7.

local VOID, UINT, POINTER, SIGNATURE, ANSWER, F, X, ENTRY = 1, 2, 3, 4, 5, 6, 7, 8
local CROSS_WORKGROUP, NAME_F = 5, 0x66

local words = { 0x07230203, 0x10000, 0, ENTRY + 1, 0 }
for _, instruction in ipairs {
  { 17, 4 }, -- OpCapability Addresses
  { 17, 6 }, -- OpCapability Kernel
  { 14, 2, 2 }, -- OpMemoryModel Physical64 OpenCL
  { 15, 6, F, NAME_F }, -- OpEntryPoint Kernel
  { 3, 3, 102000 }, -- OpSource OpenCL C 1.2
  { 71, ANSWER, 1, 7 }, -- OpDecorate SpecId
  { 19, VOID }, -- OpTypeVoid
  { 21, UINT, 32, 0 }, -- OpTypeInt
  { 32, POINTER, CROSS_WORKGROUP, UINT }, -- OpTypePointer
  { 33, SIGNATURE, VOID, POINTER }, -- OpTypeFunction
  { 50, UINT, ANSWER, 42 }, -- OpSpecConstant
  { 54, VOID, F, 0, SIGNATURE }, -- OpFunction
  { 55, POINTER, X }, -- OpFunctionParameter
  { 248, ENTRY }, -- OpLabel
  { 62, X, ANSWER }, -- OpStore
  { 253 }, -- OpReturn
  { 56 }, -- OpFunctionEnd
} do
  instruction[1] = #instruction << 16 | instruction[1]
  table.move(instruction, 1, #instruction, #words + 1, words)
end

return string.pack("<" .. ("I4"):rep(#words), table.unpack(words))
