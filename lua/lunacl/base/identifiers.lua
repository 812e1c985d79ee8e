--- Which names an OpenCL C compiler accepts for a member of a struct.

local identifiers = {}

---@param words string
---@return table<string, true>
local function set_of(words)
  local set = {}
  for word in words:gmatch "%S+" do
    set[word] = true
  end
  return set
end

--- The names of most types are missing here: they are typedefs, which a member may share.
local KEYWORDS = set_of [[
  auto bool break case char const constant continue default do double else enum extern false float for
  generic global goto half if inline int kernel local long private read_only read_write register restrict
  return short signed sizeof static struct switch true typedef union unsigned vec_step void volatile while
  write_only _Accum _Alignas _Alignof _Atomic _BitInt _Bool _Complex _Decimal32 _Decimal64 _Decimal128
  _ExtInt _Float16 _Fract _Generic _Imaginary _Nonnull _Noreturn _Null_unspecified _Nullable _Nullable_result
  _Pragma _Sat _Static_assert _Thread_local]]

--- Compilers add these after two underscores, as they do with the keywords above.
local EXTENSIONS = set_of [[
  alignof asm attribute auto_type bf16 cdecl complex declspec extension fastcall float128 fp16 func FUNCTION
  ibm128 imag int128 label module_private objc_no objc_yes pascal PRETTY_FUNCTION private_extern real regcall
  stdcall thiscall thread typeof VA_ARGS VA_OPT vectorcall]]

--- PoCL renames the built-in functions, so that a member `abs` becomes `_cl_abs`.
local RESERVED = { "^lunacl_", "^_cl_", "^__builtin_", "^image[123]d_[a-z_]*t$" }

--- False for a keyword, for a reserved name, and for text that is no identifier.
---@param name string
---@return boolean
function identifiers.can_name_member(name)
  if not name:find "^[A-Za-z_][A-Za-z0-9_]*$" or KEYWORDS[name] then return false end
  for _, pattern in ipairs(RESERVED) do
    if name:find(pattern) then return false end
  end
  local bare = name:match "^__(.+)__$" or name:match "^__(.+)"
  return not (KEYWORDS[bare] or EXTENSIONS[bare])
end

--- The preprocessor's test for a name that only some compilers refuse; nil for an ordinary name.
--- Lower-case macros are left alone: drivers use them to rename functions, which is harmless.
---@param name string
---@return string?
function identifiers.clash_condition(name)
  if name == "pipe" then return "__OPENCL_C_VERSION__ >= 200" end
  local may_be_macro = name:find "^[A-Z_]" or name:find "^cl_" or name:find "^cles_"
  return may_be_macro and ("defined(%s)"):format(name) or nil
end

return identifiers
