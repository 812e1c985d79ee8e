--- Decides which names generated OpenCL C can give to variables and to the members of structs.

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

--- These are the everyday keywords of C and OpenCL C.
local KEYWORDS = set_of [[
  auto bool break case char const constant continue default do double else enum extern false float for
  global goto half if inline int kernel local long private register restrict return short signed sizeof
  static struct switch true typedef union unsigned void volatile while]]

local RARE_KEYWORDS = set_of [[
  generic read_only read_write vec_step write_only _Accum _Alignas _Alignof _Atomic _BitInt _Bool _Complex
  _Decimal32 _Decimal64 _Decimal128 _ExtInt _Float16 _Fract _Generic _Imaginary _Nonnull _Noreturn
  _Null_unspecified _Nullable _Nullable_result _Pragma _Sat _Static_assert _Thread_local]]

--- These are typedefs. A member may share such a name, but a variable would hide the type.
local UNSIGNED_TYPES = set_of "uchar ushort uint ulong"

--- These are keywords only after two underscores, as in `__asm` or `__asm__`.
local EXTENSIONS = set_of [[
  alignof asm attribute auto_type bf16 cdecl complex declspec extension fastcall float128 fp16 func FUNCTION
  ibm128 imag int128 label module_private objc_no objc_yes pascal PRETTY_FUNCTION private_extern real regcall
  stdcall thiscall thread typeof VA_ARGS VA_OPT vectorcall]]

local OWN_PREFIX = "^lunacl_"

--- A member `_cl_abs` could clash with a member `abs`. See QUIRK_RENAMES_BUILTINS.
local RESERVED_PATTERNS = { OWN_PREFIX, "^_cl_", "^__builtin_", "^image[123]d_[a-z_]*t$" }

---@param word string?
---@return boolean
local function is_keyword(word)
  return KEYWORDS[word] or RARE_KEYWORDS[word] or false
end

--- Whether a user's variable may not have the name. Rare keywords are left for the compiler to refuse.
---@param name string
---@return boolean
function identifiers.is_reserved(name)
  return KEYWORDS[name] or UNSIGNED_TYPES[name] or name:find(OWN_PREFIX) ~= nil
end

--- Returns false for a keyword, for a reserved name, and for text that is not an identifier.
---@param name string
---@return boolean
function identifiers.can_name_member(name)
  if not name:find "^[A-Za-z_][A-Za-z0-9_]*$" or is_keyword(name) then return false end
  for _, pattern in ipairs(RESERVED_PATTERNS) do
    if name:find(pattern) then return false end
  end
  local bare = name:match "^__(.+)__$" or name:match "^__(.+)"
  return not (is_keyword(bare) or EXTENSIONS[bare])
end

--- Returns an `#if` condition that holds where the compiler refuses the name, or nil for an ordinary name.
--- Lower-case macros are left alone, because they only rename functions. See QUIRK_RENAMES_BUILTINS.
---@param name string
---@return string?
function identifiers.clash_condition(name)
  if name == "pipe" then return "__OPENCL_C_VERSION__ >= 200" end
  local may_be_macro = name:find "^[A-Z_]" or name:find "^cl_" or name:find "^cles_"
  return may_be_macro and ("defined(%s)"):format(name) or nil
end

return identifiers
