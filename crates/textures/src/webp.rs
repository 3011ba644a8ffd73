//! Calls libwebp's encoder. Decoding is left to safe Rust, so libwebp never reads a stranger's file.

#![allow(unsafe_code, reason = "libwebp is written in C")]

use std::borrow::Cow;
use std::ffi::c_int;
use std::mem::MaybeUninit;

use image::RgbaImage;
use libwebp_sys as sys;

use crate::{Error, Usage};

/// How a WebP image was encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// Every texel is exact.
    Lossless,
    /// The lossless format, with low bits rounded where the image is busy.
    NearLossless {
        /// From 1 to 5.
        rounded_bits: u8,
    },
    /// The lossy format, which stores colour at half the resolution of brightness.
    Lossy {
        /// From 0 to 100.
        quality: u8,
    },
}

/// Encodes one image any number of times.
pub(crate) struct Encoder<'i> {
    image: Cow<'i, RgbaImage>,
    usage: Usage,
    /// Sharp YUV takes as long as encoding, so it is made once for all qualities.
    yuv: Option<Picture>,
}

impl<'i> Encoder<'i> {
    pub fn new(image: Cow<'i, RgbaImage>, usage: Usage) -> Self {
        Self { image, usage, yuv: None }
    }

    pub fn image(&self) -> &RgbaImage {
        &self.image
    }

    pub fn encode(&mut self, encoding: Encoding) -> Result<Vec<u8>, Error> {
        let mut config = sys::WebPConfig::new().expect("libwebp matches its bindings");
        // Otherwise libwebp overwrites the colour of transparent texels.
        config.exact = 1;
        match encoding {
            Encoding::Lossless => config.lossless = 1,
            Encoding::NearLossless { rounded_bits } => {
                config.lossless = 1;
                config.near_lossless = 100 - 20 * c_int::from(rounded_bits);
                // Method 5 predicts in smaller tiles, which saves 7% of a normal map. Here `quality` is the
                // effort spent on finding repetition, of which a rounded image has little.
                config.method = 5;
                config.quality = 30.0;
                // `exact` would turn off the rounding of prediction residuals, which is most of the gain.
                config.exact = 0;
            }
            Encoding::Lossy { quality } => {
                config.quality = f32::from(quality);
                if self.usage.has_linear_role() {
                    // A root mean square is lowest when the error is spread evenly, and not hidden from the
                    // eye in busy regions. Method 5 optimizes for that measure, and does little for colour.
                    config.sns_strength = 0;
                    config.method = 5;
                }
                let yuv = match &mut self.yuv {
                    Some(yuv) => yuv,
                    empty => empty.insert(Picture::new(&self.image)?.into_sharp_yuv()?),
                };
                return yuv.encode(&config);
            }
        }
        Picture::new(&self.image)?.encode(&config)
    }
}

/// Returns `webp` with a chunk of its own at the end, which decoders skip.
pub(crate) fn with_chunk(webp: &[u8], name: [u8; 4], content: &[u8]) -> Result<Vec<u8>, Error> {
    let borrowed = |bytes: &[u8]| sys::WebPData { bytes: bytes.as_ptr(), size: bytes.len() };
    let mut assembled = sys::WebPData::default();
    let ok = sys::WebPMuxError::WEBP_MUX_OK;
    // SAFETY: The mux only borrows `webp` and `content`, and is deleted before they go. Each call accepts
    // a null mux. `name` has the four bytes that are read, and `assembled` is copied before it is freed.
    unsafe {
        let mux = sys::WebPMuxCreateInternal(&borrowed(webp), 0, sys::WebPGetMuxABIVersion());
        let succeeded = sys::WebPMuxSetChunk(mux, name.as_ptr().cast(), &borrowed(content), 0)
            == ok
            && sys::WebPMuxAssemble(mux, &mut assembled) == ok;
        sys::WebPMuxDelete(mux);
        let bytes =
            succeeded.then(|| std::slice::from_raw_parts(assembled.bytes, assembled.size).to_vec());
        sys::WebPDataClear(&mut assembled);
        bytes.ok_or_else(|| Error::Encoder("its container could not be assembled".into()))
    }
}

/// A copy of an image in libwebp's memory.
struct Picture(sys::WebPPicture);

impl Picture {
    fn new(image: &RgbaImage) -> Result<Self, Error> {
        let mut picture = Self(sys::WebPPicture::new().expect("libwebp matches its bindings"));
        picture.0.use_argb = 1;
        picture.0.width = image.width() as c_int;
        picture.0.height = image.height() as c_int;
        let stride = 4 * picture.0.width;
        // SAFETY: The picture is initialized, and `image` has `height` rows of `stride` bytes.
        let status = unsafe { sys::WebPPictureImportRGBA(&mut picture.0, image.as_ptr(), stride) };
        picture.check(status).map(|()| picture)
    }

    fn into_sharp_yuv(mut self) -> Result<Self, Error> {
        // SAFETY: The picture holds the ARGB texels that `new` imported.
        let status = unsafe { sys::WebPPictureSharpARGBToYUVA(&mut self.0) };
        self.check(status).map(|()| self)
    }

    fn encode(&mut self, config: &sys::WebPConfig) -> Result<Vec<u8>, Error> {
        let mut writer = MaybeUninit::<sys::WebPMemoryWriter>::uninit();
        let writer = writer.as_mut_ptr();
        self.0.writer = Some(sys::WebPMemoryWrite);
        self.0.custom_ptr = writer.cast();
        // SAFETY: The writer is initialized first, and outlives the only call that uses it. After a
        // success it holds `size` bytes, which are copied before they are freed.
        unsafe {
            sys::WebPMemoryWriterInit(writer);
            let status = sys::WebPEncode(config, &mut self.0);
            let bytes = self
                .check(status)
                .map(|()| std::slice::from_raw_parts((*writer).mem, (*writer).size).to_vec());
            sys::WebPMemoryWriterClear(writer);
            bytes
        }
    }

    fn check(&self, status: c_int) -> Result<(), Error> {
        if status != 0 {
            return Ok(());
        }
        Err(Error::Encoder(match self.0.error_code {
            sys::WebPEncodingError::VP8_ENC_ERROR_BAD_DIMENSION => {
                "a side is longer than 16,383 texels".into()
            }
            other => format!("libwebp reports {other:?}"),
        }))
    }
}

impl Drop for Picture {
    fn drop(&mut self) {
        // SAFETY: The picture is initialized, and nothing else owns its buffers.
        unsafe { sys::WebPPictureFree(&mut self.0) }
    }
}
