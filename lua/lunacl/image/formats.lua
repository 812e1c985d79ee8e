--- Tells a picture's format from its first bytes, so that an error can name it.

local formats = {}

--- Names and patterns. The first that matches counts.
local SIGNATURES = {
  { "Apple's CgBI variant of PNG", "^\x89PNG........CgBI" },
  { "PNG", "^\x89PNG" },
  { "JPEG", "^\xff\xd8\xff" },
  { "GIF", "^GIF8[79]a" },
  { "BMP", "^BM" .. ("."):rep(13) .. "\0\0\0" },
  { "WebP", "^RIFF....WEBP" },
  { "Canon raw (CR2)", "^II%*\0....CR\2" },
  { "TIFF", "^II[*+]\0", "^MM\0[*+]" },
  -- An AVIF file may give HEIF as its main brand, and AVIF among the others.
  { "AVIF", "^\0\0..ftypavi[fs]", "^\0\0..ftypm[is]f1.-avi[fs]" },
  { "HEIC (HEIF)", "^\0\0..ftyphe[iv][cmsx]", "^\0\0..ftypm[is]f1" },
  { "Canon raw (CR3)", "^\0\0..ftypcrx " },
  { "JPEG XL", "^\xff\n", "^\0\0\0\fJXL " },
  { "JPEG 2000", "^\xff\x4f\xff\x51", "^\0\0\0\fjP  " },
  { "JPEG XR", "^II\xbc" },
  { "PBM (Netpbm, PNM)", "^P[14]%s+[%d#]" },
  { "PGM (Netpbm, PNM)", "^P[25]%s+[%d#]" },
  { "PPM (Netpbm, PNM)", "^P[36]%s+[%d#]" },
  { "PAM (Netpbm)", "^P7\n" },
  { "PFM", "^P[Ff]%s+%d" },
  { "ICO", "^\0\0\1\0[^\0]\0" },
  { "ICNS", "^icns" },
  { "Photoshop (PSD)", "^8BPS" },
  { "OpenEXR", "^v/1\1" },
  { "Radiance HDR", "^#%?RADIANCE", "^#%?RGBE" },
  { "QOI", "^qoif" },
  { "DDS", "^DDS |" },
  { "PCX", "^\n[\0\2-\5]\1[\1\2\4\8]" },
  { "SGI", "^\1\xda[\0\1][\1\2]" },
  { "FITS", "^SIMPLE  =" },
  { "PDF", "^%%PDF%-" },
  { "SVG", "^%s*<svg", "^%s*<[?!].-<svg" },
  { "DICOM", "^" .. ("."):rep(128) .. "DICM" },
}

--- The format's usual name, if it is a known one.
---@param bytes string
---@return string?
function formats.identify(bytes)
  local start = bytes:sub(1, 512)
  for _, signature in ipairs(SIGNATURES) do
    for place = 2, #signature do
      if start:find(signature[place]) then return signature[1] end
    end
  end
  -- TGA has its signature at the end.
  return bytes:sub(-18) == "TRUEVISION-XFILE.\0" and "TGA" or nil
end

return formats
