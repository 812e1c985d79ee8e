---@meta _
--- Types of the larger option tables. This file is never run.

---@class lunacl.TransferOptions
---@field offset? integer in bytes
---@field size? integer in bytes
---@field blocking? boolean by default true
---@field wait? lunacl.Event[]
---@field queue? lunacl.Queue
---@field rect? table in place of offset and size

---@class lunacl.MapOptions
---@field offset? integer in bytes
---@field size? integer in bytes
---@field dtype? string by default uint8
---@field access? lunacl.AccessMode
---@field wait? lunacl.Event[]
---@field queue? lunacl.Queue

---@class lunacl.ProgramOptions
---@field options? string|string[]
---@field include? string|string[] folders
---@field defines? table<string, string|number|boolean>
---@field headers? table<string, string> by the name that includes them
---@field name? string for errors
---@field queue? lunacl.Queue

---@class lunacl.ImageOptions
---@field width integer
---@field height? integer
---@field depth? integer
---@field layers? integer
---@field buffer? lunacl.Buffer holds its pixels, in tight rows
---@field order? string by default "rgba"
---@field type? string by default "float"
---@field access? lunacl.AccessMode
---@field queue? lunacl.Queue

---@class lunacl.RegionOptions
---@field at? integer[] the first pixel, x first
---@field region? integer[] sizes, x first
---@field origin? 0|1
---@field blocking? boolean
---@field wait? lunacl.Event[]
---@field queue? lunacl.Queue

---@class lunacl.GeneratorDefinition
---@field inputs? string declarations, as in "T x, float *table"
---@field preamble? string OpenCL C that the fragments can use
---@field name? string for errors and profiles
---@field options? string|string[] build options

---@class lunacl.ElementwiseDefinition: lunacl.GeneratorDefinition
---@field outputs string
---@field body string

--- The fields that reductions and scans share.
---@class lunacl.CombiningDefinition: lunacl.GeneratorDefinition
---@field type string
---@field map? string by default, the only input
---@field combine string combines `a` with `b`, which comes after it
---@field neutral string

---@class lunacl.ReductionDefinition: lunacl.CombiningDefinition
---@field finish? string makes the result from the reduced value `a` and the count `n`
---@field result? string the type that `finish` gives, if not `type`
---@field ordered? boolean true if `combine` is not commutative

---@class lunacl.ScanDefinition: lunacl.CombiningDefinition
---@field segment? string true where the scan starts again
---@field outputs? string
---@field store? string sees the inputs, `item` and `prev_item`
---@field total? boolean
---@field commutative? boolean lets the first pass combine in any order

---@class lunacl.LoadOptions
---@field channels? integer 1 to 4
---@field max_pixels? integer by default 2^30
---@field page? integer which page of a TIFF; by default the first
---@field pages? boolean stacks all the pages along a first axis
---@field queue? lunacl.Queue

---@class lunacl.SaveOptions
---@field quality? integer of a JPEG, from 1 to 100; by default 90
---@field pages? boolean whether the first axis is the pages of a TIFF
---@field icc? string the bytes of a colour profile
---@field compress? boolean deflates a TIFF

---@class lunacl.PictureInfo
---@field format "png"|"jpeg"|"tiff"
---@field width integer
---@field height integer
---@field channels integer
---@field dtype string
---@field pages integer
---@field icc? string the bytes of its colour profile, if it has one

---@class lunacl.FilterOptions
---@field border? "clamp"|"constant"|"wrap"|"reflect"|"mirror"
---@field fill? number|number[] for the constant border
---@field dtype? string
---@field alpha? boolean weights the channels by the last one

---@class lunacl.VolumeOptions: lunacl.FilterOptions
---@field volume? boolean whether the axes are depth, height and width, and then any channels

---@class lunacl.RankOptions
---@field border? "clamp"|"constant"|"wrap"|"reflect"|"mirror"
---@field fill? number|number[] for the constant border
---@field dtype? string
---@field volume? boolean whether the axes are depth, height and width, and then any channels

--- The pixels along each axis: one number for all, a list in the order of the axes, or a table by their names.
---@alias lunacl.Window integer|integer[]|{x: integer?, y: integer?, z: integer?}

---@alias lunacl.Method "nearest"|"linear"|"cubic"|"spline"|"lanczos"

---@class lunacl.ResizeOptions: lunacl.FilterOptions
---@field width? integer
---@field height? integer
---@field scale? number
---@field method? lunacl.Method|"area"
---@field antialias? boolean by default true
---@field hardware? boolean

---@class lunacl.SampleOptions: lunacl.FilterOptions
---@field method? lunacl.Method
---@field origin? 0|1
---@field hardware? boolean

---@class lunacl.WarpOptions: lunacl.SampleOptions
---@field width? integer
---@field height? integer
---@field inverse? boolean whether the matrix goes from result to source
