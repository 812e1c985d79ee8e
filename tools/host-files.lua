-- Prints one of the files by which a host's build finds liblunacl.a.

local name, prefix, version, libs, cflags, lua_cflags, lua_libs = ...

local TEMPLATES = {}

TEMPLATES["lunacl.pc"] = [[
prefix=@prefix@

Name: lunacl
Description: OpenCL from Lua, for embedding
Version: @version@
Cflags: -I${prefix}/include @cflags@ @lua_cflags@
Libs: -L${prefix}/lib -llunacl @libs@ @lua_libs@
]]

TEMPLATES["lunaclConfig.cmake"] = [==[
# Defines the target lunacl::lunacl, for Lua @lua_version@.
# A host with a Lua of its own sets LUNACL_LUA to that target first.
if(TARGET lunacl::lunacl)
  return()
endif()

get_filename_component(_lunacl_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)
separate_arguments(_lunacl_cflags UNIX_COMMAND [=[@cflags@]=])
separate_arguments(_lunacl_libs UNIX_COMMAND [=[@libs@]=])
if(LUNACL_LUA)
  set(_lunacl_lua_libs ${LUNACL_LUA})
else()
  separate_arguments(_lunacl_cflags UNIX_COMMAND [=[@cflags@ @lua_cflags@]=])
  separate_arguments(_lunacl_lua_libs UNIX_COMMAND [=[@lua_libs@]=])
endif()

add_library(lunacl::lunacl STATIC IMPORTED)
set_target_properties(lunacl::lunacl PROPERTIES
  IMPORTED_LOCATION "${_lunacl_prefix}/lib/liblunacl.a"
  INTERFACE_INCLUDE_DIRECTORIES "${_lunacl_prefix}/include"
  INTERFACE_COMPILE_OPTIONS "${_lunacl_cflags}"
  INTERFACE_LINK_LIBRARIES "${_lunacl_libs};${_lunacl_lua_libs}")
]==]

TEMPLATES["lunaclConfigVersion.cmake"] = [[
# A host that was written for one release works with every later one.
set(PACKAGE_VERSION @version@)
if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_COMPATIBLE TRUE)
endif()
if(PACKAGE_FIND_VERSION_RANGE AND (PACKAGE_VERSION VERSION_GREATER PACKAGE_FIND_VERSION_MAX OR
    (PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION_MAX AND PACKAGE_FIND_VERSION_RANGE_MAX STREQUAL "EXCLUDE")))
  set(PACKAGE_VERSION_COMPATIBLE FALSE)
endif()
if(PACKAGE_VERSION VERSION_EQUAL PACKAGE_FIND_VERSION)
  set(PACKAGE_VERSION_EXACT TRUE)
endif()
]]

local values = {
  prefix = prefix:gsub("[%s'\"\\#]", "\\%0"),
  version = version,
  libs = libs,
  cflags = cflags,
  lua_version = _VERSION:sub(5),
  lua_cflags = lua_cflags,
  lua_libs = lua_libs,
}
io.write((TEMPLATES[name]:gsub("@([%a_]+)@", values)))
