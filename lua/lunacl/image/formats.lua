--- Identifies a picture's file format from its bytes. It knows unsupported formats too, so that errors can name them.

local formats = {}

--- So many bytes tell every format but TGA.
formats.SIGNATURE_BYTES = 512

--- The first format with a matching pattern wins.
---@type {name: string, patterns: string[]}[]
local SIGNATURES = {
  { name = "Apple's CgBI variant of PNG", patterns = { "^\x89PNG........CgBI" } },
  { name = "PNG", patterns = { "^\x89PNG" } },
  { name = "JPEG", patterns = { "^\xff\xd8\xff" } },
  { name = "GIF", patterns = { "^GIF8[79]a" } },
  { name = "BMP", patterns = { "^BM" .. ("."):rep(13) .. "\0\0\0" } },
  { name = "WebP", patterns = { "^RIFF....WEBP" } },
  { name = "Canon raw (CR2)", patterns = { "^II%*\0....CR\2" } },
  { name = "TIFF", patterns = { "^II[*+]\0", "^MM\0[*+]" } },
  -- An AVIF file may give HEIF as its main brand, and AVIF among the others.
  { name = "AVIF", patterns = { "^\0\0..ftypavi[fs]", "^\0\0..ftypm[is]f1.-avi[fs]" } },
  { name = "HEIC (HEIF)", patterns = { "^\0\0..ftyphe[iv][cmsx]", "^\0\0..ftypm[is]f1" } },
  { name = "Canon raw (CR3)", patterns = { "^\0\0..ftypcrx " } },
  { name = "JPEG XL", patterns = { "^\xff\n", "^\0\0\0\fJXL " } },
  { name = "JPEG 2000", patterns = { "^\xff\x4f\xff\x51", "^\0\0\0\fjP  " } },
  { name = "JPEG XR", patterns = { "^II\xbc" } },
  { name = "PBM (Netpbm, PNM)", patterns = { "^P[14]%s+[%d#]" } },
  { name = "PGM (Netpbm, PNM)", patterns = { "^P[25]%s+[%d#]" } },
  { name = "PPM (Netpbm, PNM)", patterns = { "^P[36]%s+[%d#]" } },
  { name = "PAM (Netpbm)", patterns = { "^P7\n" } },
  { name = "PFM", patterns = { "^P[Ff]%s+%d" } },
  { name = "ICO", patterns = { "^\0\0\1\0[^\0]\0" } },
  { name = "ICNS", patterns = { "^icns" } },
  { name = "Photoshop (PSD)", patterns = { "^8BPS" } },
  { name = "OpenEXR", patterns = { "^v/1\1" } },
  { name = "Radiance HDR", patterns = { "^#%?RADIANCE", "^#%?RGBE" } },
  { name = "QOI", patterns = { "^qoif" } },
  { name = "DDS", patterns = { "^DDS |" } },
  { name = "PCX", patterns = { "^\n[\0\2-\5]\1[\1\2\4\8]" } },
  { name = "SGI", patterns = { "^\1\xda[\0\1][\1\2]" } },
  { name = "FITS", patterns = { "^SIMPLE  =" } },
  { name = "PDF", patterns = { "^%%PDF%-" } },
  { name = "SVG", patterns = { "^%s*<svg", "^%s*<[?!].-<svg" } },
  { name = "DICOM", patterns = { "^" .. ("."):rep(128) .. "DICM" } },
}

--- Returns the format's usual name, or nil if it is unknown.
---@param bytes string
---@return string?
function formats.identify(bytes)
  local start = bytes:sub(1, formats.SIGNATURE_BYTES)
  for _, signature in ipairs(SIGNATURES) do
    for _, pattern in ipairs(signature.patterns) do
      if start:find(pattern) then return signature.name end
    end
  end
  -- TGA has its signature at the end.
  return bytes:sub(-18) == "TRUEVISION-XFILE.\0" and "TGA" or nil
end

return formats
